#include "core/lsh/bands.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/random.h"

namespace sixhop {
namespace {

using simd::kDigitBits;
using simd::kWordDigits;

constexpr size_t kKeysPerPass = 256;

}  // namespace

Bands::Bands(uint32_t count, uint32_t band_digits) : band_digits_(band_digits), masks_(count) {
  // Bands are dealt from a shuffled deck, so that they overlap less than independent draws would.
  std::array<uint8_t, simd::kSignatureDigits> deck;
  std::iota(deck.begin(), deck.end(), 0);
  Random random(count);
  uint32_t left = 0;
  for (simd::DigitSet& mask : masks_) {
    if (left < band_digits) left = deck.size();
    for (uint32_t i = 0; i < band_digits; ++i, --left) {
      std::swap(deck[random.Below(left)], deck[left - 1]);
      mask.Add(digits_.emplace_back(deck[left - 1]));
    }
  }
}

void Bands::Keys(uint32_t band, std::span<const Signature> signatures, uint32_t* keys) const {
  const std::span digits = std::span(digits_).subspan(size_t{band} * band_digits_, band_digits_);
  for (size_t begin = 0; begin < signatures.size(); begin += kKeysPerPass) {
    const size_t end = std::min(begin + kKeysPerPass, signatures.size());
    std::fill(keys + begin, keys + end, 0);
    for (const uint32_t digit : digits) {
      const uint32_t word = digit / kWordDigits;
      const uint32_t shift = digit % kWordDigits * kDigitBits;
#pragma GCC unroll 4
      for (size_t i = begin; i < end; ++i) {
        keys[i] = keys[i] << kDigitBits | (signatures[i].words[word] >> shift & 15);
      }
    }
  }
}

}  // namespace sixhop
