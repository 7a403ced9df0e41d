#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/aligned.h"
#include "core/model/collection.h"
#include "core/simd/kernels.h"

namespace sixhop {

// The distance from a 4-bit code to its vector, over the vector's norm.
inline constexpr float kCodeError = 0.108F;

// A vector on its way to becoming a code or a query. Reuse one to avoid allocations.
struct Projected {
  AlignedVector<double> wide;  // The vector as given.
  double squared_length = 0;
  AlignedVector<float> direction;  // From the centre, rotated, of unit length.
  float norm = 0;                  // The distance from the centre.
  AlignedVector<float> scratch;
};

// The centre and the rotation that all codes of a collection share. Immutable.
class Codebook {
 public:
  static constexpr uint64_t kDefaultSeed = 0x736978686F70;

  // `centre` has the collection's dimension.
  Codebook(Metric metric, std::vector<float> centre, uint64_t seed = kDefaultSeed);

  Metric metric() const { return metric_; }
  size_t dimension() const { return centre_.size(); }
  // The length of a rotated vector: the dimension, rounded up to whole blocks.
  size_t coordinates() const { return signs_.size() / simd::kRotationRounds; }
  std::span<const float> centre() const { return centre_; }
  uint64_t seed() const { return seed_; }

  // Fills `out.wide` and `out.squared_length` alone.
  void Widen(const float* vector, Projected& out) const;
  // Normalises under cosine, subtracts the centre if `centred`, and rotates.
  void Project(const float* vector, bool centred, Projected& out) const;

 private:
  Metric metric_;
  std::vector<float> centre_;
  std::vector<float> origin_;
  uint64_t seed_;
  AlignedVector<float> signs_;
};

}  // namespace sixhop
