#include "core/lsh/bands.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace sixhop {
namespace {

constexpr uint32_t kWordDigits = 64 / kDigitBits;
constexpr uint64_t kLowestBits = 0x1111111111111111;
constexpr size_t kKeysPerPass = 256;

}  // namespace

Bands::Bands(uint32_t count, uint32_t band_digits) : band_digits_(band_digits), masks_(count) {
  // Bands are dealt from a shuffled deck, so that they overlap less than independent draws would.
  std::array<uint8_t, kSignatureDigits> deck;
  std::iota(deck.begin(), deck.end(), 0);
  Random random(count);
  uint32_t left = 0;
  for (DigitSet& mask : masks_) {
    if (left < band_digits) left = deck.size();
    for (uint32_t i = 0; i < band_digits; ++i, --left) {
      std::swap(deck[random.Below(left)], deck[left - 1]);
      const uint32_t digit = digits_.emplace_back(deck[left - 1]);
      const uint32_t word = digit / kWordDigits;
      mask[word / kDigitBits] |= uint64_t{1}
                                 << (digit % kWordDigits * kDigitBits + word % kDigitBits);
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

uint32_t Bands::FirstShared(const Signature& a, const Signature& b) const {
  // Four words' digits interleave in one.
  DigitSet unequal{};
#pragma GCC unroll 8
  for (size_t word = 0; word < a.words.size(); ++word) {
    uint64_t flips = a.words[word] ^ b.words[word];
    flips |= flips >> 1;
    flips |= flips >> 2;
    unequal[word / kDigitBits] |= (flips & kLowestBits) << (word % kDigitBits);
  }
  const auto shared = [&](const DigitSet& mask) {
    return ((mask[0] & unequal[0]) | (mask[1] & unequal[1])) == 0;
  };
  return std::ranges::find_if(masks_, shared) - masks_.begin();
}

}  // namespace sixhop
