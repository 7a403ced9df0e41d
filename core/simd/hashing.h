// The arithmetic of locality-sensitive hashing. Like the other kernels, each is written once and
// compiled for every instruction set, and pointers need no alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sixhop::simd {

// A panel holds this many weights for each component of a vector.
inline constexpr size_t kPanelBits = 32;
inline constexpr size_t kPanelRows = 4;

inline constexpr size_t kSignatureBits = 512;
inline constexpr size_t kSignatureWords = kSignatureBits / 64;

// Bands are made of digits: runs of a signature's bits that one shift extracts.
inline constexpr uint32_t kDigitBits = 4;
inline constexpr uint32_t kWordDigits = 64 / kDigitBits;
inline constexpr uint32_t kSignatureDigits = kSignatureBits / kDigitBits;

// The digits of four words of a signature interleave in one word here.
struct DigitSet {
  void Add(uint32_t digit) {
    const uint32_t word = digit / kWordDigits;
    words[word / kDigitBits] |= uint64_t{1}
                                << (digit % kWordDigits * kDigitBits + word % kDigitBits);
  }

  uint64_t words[2] = {};
};

// Signatures in columns, so that one instruction takes the same word of several.
struct SignatureTile {
  static constexpr size_t kCapacity = 512;
  // Leaves room for a vector past the end, and keeps the columns in different sets of the cache.
  static constexpr size_t kStride = kCapacity + 8;

  struct Range {
    uint16_t begin;
    uint16_t end;
  };
  struct Match {
    uint16_t row;
    uint16_t partner;
  };

  alignas(64) uint64_t words[kSignatureWords][kStride];
  uint64_t tags[kStride];
  Range partners[kCapacity];
};

struct HashingKernels {
  // The two kernels of users' sketches, which give the same bits on every target. A weight has 18
  // significant bits, so its product with a float is exact in a double, fused or not.
  //
  // Adds `value` times weights first_bit and up of the component with this key to `count` sums.
  void (*add_weights)(uint64_t key, size_t first_bit, size_t count, double value, double* sums);
  // sums[r * kPanelBits + j] is the sum of rows[r][i] * panel[i * kPanelBits + j], in order of i.
  void (*project)(const float* const* rows, size_t n, const double* panel, double* sums);

  // Each bit is the parity of round(gain * values[i] + offsets[i]), for one i.
  void (*stripe)(const float* values, float gain, const float* offsets, uint64_t* signature);
  // Lists each of the first `rows` with those of its partners that have another tag, differ in at
  // most max_flips bits, and agree in the last of the bands alone. Returns how many there are.
  size_t (*match)(const SignatureTile& tile, size_t rows, uint32_t max_flips,
                  std::span<const DigitSet> bands, SignatureTile::Match* matches);
};

// The kernels of every instruction set that this CPU has, the fastest first.
std::vector<const HashingKernels*> SupportedHashingKernels();

inline const HashingKernels& BestHashingKernels() {
  static const HashingKernels& best = *SupportedHashingKernels().front();
  return best;
}

}  // namespace sixhop::simd
