#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/lsh/signature.h"

namespace sixhop {

// The digits of a signature that each band reads. Immutable.
class Bands {
 public:
  // A band has at most 8 digits.
  Bands(uint32_t count, uint32_t band_digits);

  uint32_t size() const { return masks_.size(); }
  uint32_t band_bits() const { return band_digits_ * simd::kDigitBits; }

  // keys[i] is the band's digits of signatures[i].
  void Keys(uint32_t band, std::span<const Signature> signatures, uint32_t* keys) const;
  // The digits of each band.
  std::span<const simd::DigitSet> masks() const { return masks_; }

 private:
  uint32_t band_digits_;
  std::vector<uint8_t> digits_;  // Band after band.
  std::vector<simd::DigitSet> masks_;
};

}  // namespace sixhop
