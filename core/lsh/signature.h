// The hash bits of a join. Unlike users' sketches, they live for one call and need not be portable.
//
// Each bit cuts a random direction into stripes of one width, and says whether a vector lies in an
// odd one. So the chance that two vectors differ in a bit depends on their Euclidean distance
// alone, wherever they lie. Signs of projections would go by the angle at a centre, which says
// little under l2, and nothing inside a cluster that is far from the centre.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/simd/hashing.h"
#include "core/vectors/codebook.h"

namespace sixhop {

struct alignas(64) Signature {
  std::array<uint64_t, simd::kSignatureWords> words;
};

// The chance that a bit differs between vectors that are this many stripe widths apart.
double FlipChance(double widths);

// Thread-safe.
class Signer {
 public:
  // Rounding moves a vector by less than this share of its distance from the centre.
  static constexpr double kRoundingShare = 1e-6;

  // Takes the metric and the centre from `like`. Under cosine, `width` is on unit vectors.
  Signer(const Codebook& like, double width);

  Signature Sign(const float* vector) const;

 private:
  double width_;
  std::vector<Codebook> rotations_;  // As many as it takes to have a coordinate for each bit.
  std::array<float, simd::kSignatureBits> offsets_;
};

}  // namespace sixhop
