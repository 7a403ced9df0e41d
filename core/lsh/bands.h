#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/lsh/signature.h"

namespace sixhop {

// The digits of a signature that each band reads. Immutable.
class Bands {
 public:
  // A band has at most 8 digits.
  Bands(uint32_t count, uint32_t band_digits);

  uint32_t size() const { return masks_.size(); }
  uint32_t band_bits() const { return band_digits_ * kDigitBits; }

  // keys[i] is the band's digits of signatures[i].
  void Keys(uint32_t band, std::span<const Signature> signatures, uint32_t* keys) const;
  // The first band in which the two agree, or size(). Only that band reports the pair, so that it
  // comes once, and nothing has to remember it.
  uint32_t FirstShared(const Signature& a, const Signature& b) const;

 private:
  using DigitSet = std::array<uint64_t, kSignatureDigits / 64>;

  uint32_t band_digits_;
  std::vector<uint8_t> digits_;  // Band after band.
  std::vector<DigitSet> masks_;
};

}  // namespace sixhop
