#include "core/vectors/sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

namespace sixhop {
namespace {

constexpr size_t kWalkBits = 256;
constexpr size_t kScanBits = 1'024;
static_assert(kScanBits <= simd::kMaxSketchBits);
// Of the tables and the factors, as a share of the query's norm.
constexpr float kRoundingError = 0.03F;
constexpr float kHalfRounding = 1.0F / 250;

uint32_t UpperHalf(float value) { return (std::bit_cast<uint32_t>(value) + 0x8000) >> 16; }

}  // namespace

size_t SketchBits(const Codebook& codebook, SketchUse use) {
  return std::min(codebook.coordinates(), use == SketchUse::kWalk ? kWalkBits : kScanBits);
}

// A step e from x changes the product with a query q by <e, q>. With signs s, that is about
// slope * <s, q>, to an error that grows with q. Under a distance, q is near x, so it is better to
// estimate <e, q - x> alone, and to add <e, x> exactly.
void WriteSketch(const Codebook& codebook, const Code* from, Code to, uint8_t* block, size_t lane) {
  const Code start = from != nullptr ? *from : Code{to.halves, {}};
  const simd::SketchSums sums = simd::BestKernels().sketch(
      {start.halves, start.factors.scale}, {to.halves, to.factors.scale}, codebook.coordinates(),
      SketchBits(codebook, from != nullptr ? SketchUse::kWalk : SketchUse::kScan),
      block + simd::kSketchFactorBytes + simd::SketchByte(lane));
  const float slope = sums.absolute_sum > 0 ? sums.squared_length / sums.absolute_sum : 0;
  const float lengthening =
      (to.factors.norm - start.factors.norm) * (to.factors.norm + start.factors.norm);
  float offset = lengthening - 2 * (sums.along_from - slope * sums.signs_from);
  // Rounded down, since no allowance covers it for a query at the centre.
  offset -= std::abs(offset) * kHalfRounding;
  const uint32_t factors = codebook.metric() == Metric::kDot
                               ? UpperHalf(-slope)
                               : UpperHalf(offset) << 16 | UpperHalf(-2 * slope);
  std::memcpy(block + lane * sizeof(factors), &factors, sizeof(factors));
}

void ClearSketch(uint8_t* block, size_t lane) {
  const float infinite_offset = std::numeric_limits<float>::infinity();
  std::memcpy(block + lane * sizeof(infinite_offset), &infinite_offset, sizeof(infinite_offset));
}

void Screener::Aim(const Codebook& codebook, const Projected& query, SketchUse use) {
  const size_t bits = SketchBits(codebook, use);
  tables_.resize(4 * bits);
  const float step = kernels_.tabulate(query.direction.data(), bits, tables_.data());
  query_ = {tables_.data(), bits, step * query.norm};
  dot_ = codebook.metric() == Metric::kDot;
  norm_ = query.norm;
  // Signs keep 2 / pi of the square of the coordinates that they cover.
  const float covered = static_cast<float>(bits) / static_cast<float>(codebook.coordinates());
  sign_error_ = std::sqrt(covered * (1 - covered * 2 * std::numbers::inv_pi_v<float>));
  rounding_error_ = std::sqrt(covered) * kRoundingError * norm_;
}

float Screener::Allowance(float deviations, float score) const {
  // The step ends at a code, which is off its vector even where the query is not.
  const float off = kCodeError * norm_;
  const float across = dot_ ? norm_ : std::sqrt(std::max(score, 0.0F) + off * off);
  return deviations * (sign_error_ * across + rounding_error_);
}

}  // namespace sixhop
