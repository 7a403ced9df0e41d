// Sketches: the signs of a coded vector's rotated coordinates, or of an edge's between two. They
// predict what a code would score, from a quarter of its bytes and sixteen at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "core/vectors/codebook.h"

namespace sixhop {

struct Code {
  const uint8_t* halves;
  simd::CodeFactors factors;
};

// A scan must miss nothing, so its sketches are long. A walk meets a near node by many edges, and
// longer sketches would cost it more to load than they save.
enum class SketchUse { kScan, kWalk };

size_t SketchBits(const Codebook& codebook, SketchUse use);
// See simd::kSketchLanes.
inline size_t SketchBlockBytes(const Codebook& codebook, SketchUse use) {
  return simd::kSketchFactorBytes + simd::kSketchLanes * SketchBits(codebook, use) / 8;
}

// Fills a lane of a block: for a walk with the step from `from` to `to`, and for a scan, where
// `from` is null, with the step from the centre. Different lanes may be written concurrently.
void WriteSketch(const Codebook& codebook, const Code* from, Code to, uint8_t* block, size_t lane);

// Makes a lane pass no finite limit.
void ClearSketch(uint8_t* block, size_t lane);

// Compares one query with blocks of sketches. Reusing it avoids allocations.
class Screener {
 public:
  // `query` is projected as a Scorer's is.
  void Aim(const Codebook& codebook, const Projected& query, SketchUse use);

  bool dot() const { return dot_; }
  // The score of the centre.
  float centre_score() const { return dot_ ? 0 : norm_ * norm_; }
  // Whether sketches say anything of vectors that score this. In a tight cluster they all share one
  // error, which no allowance covers.
  bool Resolves(float score) const { return dot_ || score > kMinShare * centre_score(); }
  // What Screen allows for an error of this many standard deviations, where the query scores
  // `score` at one end of the steps.
  float Allowance(float deviations, float score) const;
  // A bit for each lane whose step may raise the score by no more than `rise`.
  uint32_t Screen(const uint8_t* block, float allowance, float rise) const {
    return kernels_.screen(query_, block, allowance, rise);
  }

 private:
  static constexpr float kMinShare = 0.05F;

  const simd::Kernels& kernels_ = simd::BestKernels();
  AlignedVector<uint8_t> tables_;
  simd::SketchQuery query_{};
  bool dot_ = false;
  float norm_ = 0;
  float sign_error_ = 0;
  float rounding_error_ = 0;
};

}  // namespace sixhop
