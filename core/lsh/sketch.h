// The sketches that users get: signs of random projections. They must never change, on any machine
// or in any release. docs/duplicates.md gives the construction, and the tests pin it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/base/cancellation.h"
#include "core/base/status.h"
#include "core/base/thread_pool.h"
#include "core/simd/hashing.h"

namespace sixhop {

inline constexpr uint32_t kMaxSketchBits = 4'096;
// Of one call, so that a stock client can read the reply.
inline constexpr size_t kMaxSketchReplyBytes = 4'000'000;

// Vectors as index and value pairs, one vector after the other.
struct SparseVectors {
  std::span<const uint32_t> sizes;
  std::span<const uint32_t> indexes;
  std::span<const float> values;
};

// Each call returns its sketches one after the other, the first bit highest. Bad input is
// INVALID_ARGUMENT, and names the row. Thread-safe.
class Sketcher {
 public:
  static absl::StatusOr<Sketcher> Create(
      uint32_t bits, uint64_t seed,
      const simd::HashingKernels& kernels = simd::BestHashingKernels());

  size_t sketch_bytes() const { return (bits_ + 7) / 8; }

  // `vectors` holds them one after the other.
  absl::StatusOr<std::string> Dense(std::span<const float> vectors, size_t dimension,
                                    const Cancellation& cancellation = {}) const;
  absl::StatusOr<std::string> Sparse(const SparseVectors& vectors,
                                     const Cancellation& cancellation = {}) const;
  // For vectors that are known to be valid. The idle ones among `threads`, if any, share the work.
  absl::StatusOr<std::string> Stored(std::span<const float* const> vectors, size_t dimension,
                                     ThreadPool* threads, const Cancellation& cancellation) const;

 private:
  struct Component {
    uint32_t index;
    float value;
  };

  Sketcher(uint32_t bits, uint64_t seed, const simd::HashingKernels& kernels);

  // What a component's weights are drawn from.
  uint64_t Key(uint32_t index) const;
  absl::Status CheckCount(size_t count) const;
  // Writes bits first_bit and up of one sketch from their sums.
  void Pack(std::span<const double> sums, size_t first_bit, char* sketch) const;
  // `components` are in order of index.
  absl::Status SketchOne(std::span<const Component> components, char* sketch,
                         const Cancellation& cancellation) const;
  // Writes one panel's bits of each vector's sketch.
  void SketchPanel(std::span<const float* const> vectors, size_t dimension, size_t first_bit,
                   char* sketches) const;

  uint32_t bits_;
  uint64_t base_;
  const simd::HashingKernels* kernels_;
};

}  // namespace sixhop
