#include "core/vectors/scorer.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sixhop {
namespace {

// The relative error of a vector in 8 bits.
constexpr float kByteError = 0.009F;
constexpr float kDeviations = 3;
// Where the error is this share of the score, neighbours have much the same code, and would all
// pass the bound together. So there the bound is doubled.
constexpr float kSharedErrorShare = 0.5F;
// Two codes of vectors nearer than this share of their squared norm have errors that no longer
// cancel.
constexpr float kMinPeerShare = 0.05F;
// Keeps the weight of a vector at the centre finite.
constexpr float kMinWeightDivisor = 1e-27F;
// Under dot, a long vector at a wide angle is further than this from its best, and a margin of that
// size would take in the whole collection.
constexpr float kMaxGapToScore = 3;
// Rounding in the sums of doubles, and in scaling a float32 vector, stays below this.
constexpr double kAngularRounding = 1e-14;

}  // namespace

void Scorer::Begin(const VectorTable& table, bool for_links) {
  table_ = &table;
  refined_ = false;
  centre_measure_ = 0;
  if (const size_t coordinates = table.codebook().coordinates(); bytes_.size() != coordinates) {
    bytes_.resize(coordinates);
    spread_ = kDeviations / std::sqrt(static_cast<float>(coordinates));
  }
  switch (table.codebook().metric()) {
    case Metric::kL2:
      space_ = Space::kEuclidean;
      break;
    case Metric::kCosine:
      space_ = Space::kAngular;
      break;
    case Metric::kDot:
      space_ = for_links ? Space::kInverted : Space::kDot;
      break;
  }
}

void Scorer::SetQuery(simd::ByteScale scale, float gain) {
  const bool dot = space_ == Space::kDot;
  byte_query_ = {.bytes = bytes_.data(),
                 .coordinates = bytes_.size(),
                 .sum = scale.sum,
                 .offset = dot ? 0 : query_.norm * query_.norm,
                 .norm_weight = dot ? 0.0F : 1.0F,
                 .product_weight = (dot ? -1 : -2) * scale.step * gain};
}

void Scorer::Aim(const VectorTable& table, std::span<const float> query) {
  Begin(table, /*for_links=*/false);
  const Codebook& codebook = table.codebook();
  codebook.Project(query.data(), /*centred=*/space_ != Space::kDot, query_);
  SetQuery(kernels_.quantize(query_.direction.data(), bytes_.size(), bytes_.data()), query_.norm);
  if (space_ == Space::kDot) {
    centre_measure_ =
        -kernels_.products(query_.wide.data(), codebook.centre().data(), query.size()).query_row;
  }
}

void Scorer::AimWithoutCodes(const VectorTable& table, std::span<const float> query) {
  Begin(table, /*for_links=*/false);
  refined_ = true;
  table.codebook().Widen(query.data(), query_);
}

void Scorer::AimAtStored(const VectorTable& table, Slot slot) {
  Begin(table, /*for_links=*/true);
  table.codebook().Project(table.original(slot, buffer_).data(), /*centred=*/true, query_);
  SetQuery(kernels_.quantize(query_.direction.data(), bytes_.size(), bytes_.data()), query_.norm);
  if (space_ == Space::kInverted) weight_ = Weight(table, slot);
}

void Scorer::AimAtPeer(const VectorTable& table, Slot slot, bool refined) {
  Begin(table, /*for_links=*/true);
  refined_ = refined;
  if (space_ == Space::kInverted) weight_ = Weight(table, slot);
  if (refined) return table.codebook().Widen(table.originals().Peek(slot).data(), query_);
  const simd::CodeFactors factors = *table.factors()[slot];
  query_.norm = factors.norm;
  SetQuery(kernels_.decode(table.codes()[slot], bytes_.size(), bytes_.data()), factors.scale);
}

bool Scorer::PeerCodesResolve(const VectorTable& table, Slot slot, float score) {
  if (table.codebook().metric() == Metric::kDot) {
    score = score / Weight(table, slot) / Weight(table, slot);
  }
  const float norm = table.factors()[slot]->norm;
  return score > kMinPeerShare * norm * norm;
}

float Scorer::Weight(const VectorTable& table, Slot slot) {
  const float norm = table.factors()[slot]->norm;
  return 1 / (norm * std::sqrt(norm) + kMinWeightDivisor);
}

void Scorer::Score(std::span<const Slot> slots, float* scores) {
  if (refined_) {
    for (size_t i = 0; i < slots.size(); ++i) {
      scores[i] = Measure(table_->originals().Peek(slots[i])) - centre_measure_;
    }
  } else {
    counts_.code += slots.size();
    kernels_.estimate(byte_query_, table_->codes()[0], table_->factors()[0], slots.data(),
                      slots.size(), scores);
  }
  if (space_ != Space::kInverted) return;
  for (size_t i = 0; i < slots.size(); ++i) {
    constexpr double kLargest = std::numeric_limits<float>::max() / 4;
    const double score = double{scores[i]} * weight_ * Weight(*table_, slots[i]);
    scores[i] = std::clamp(score, -kLargest, kLargest);
  }
}

double Scorer::Measure(std::span<const float> row) {
  ++counts_.exact;
  if (space_ == Space::kEuclidean || space_ == Space::kInverted) {
    return kernels_.squared_distance(query_.wide.data(), row.data(), row.size());
  }
  const simd::Products products = kernels_.products(query_.wide.data(), row.data(), row.size());
  if (space_ == Space::kDot) return 0 - products.query_row;
  // A walk may cross a slot that is newer than its table, and reads as zeros there.
  if (products.row_row == 0) return 2;
  const double measure =
      2 - 2 * products.query_row / std::sqrt(query_.squared_length * products.row_row);
  return measure < kAngularRounding ? 0 : std::min(measure, 4.0);
}

float Scorer::Distance(Slot slot) {
  const double measure = Measure(table_->original(slot, buffer_));
  if (space_ == Space::kEuclidean) return std::sqrt(measure);
  return space_ == Space::kAngular ? measure / 2 : measure;
}

float Scorer::ScoreOf(float distance) const {
  // Distances are rounded to float32, so one may stand for a slightly larger measure.
  const double most = distance + std::abs(double{distance}) * std::numeric_limits<float>::epsilon();
  if (std::isinf(distance)) return distance;
  if (space_ == Space::kEuclidean) return most * std::abs(most);
  return space_ == Space::kAngular ? 2 * most : most - centre_measure_;
}

float Scorer::Slack(float score) const {
  if (refined_) return 0;
  if (space_ == Space::kDot) return spread_ * kCodeError * query_.norm;
  // A code's error is orthogonal to its vector, so only the rest of the query meets it, and that is
  // no longer than their distance.
  const float across = std::min(std::sqrt(std::max(score, 0.0F)), query_.norm);
  // The query's own error is orthogonal too, and at worst meets the whole of the code's.
  const float slack = 2 * kCodeError * (spread_ * across + kByteError * query_.norm);
  return slack * query_.norm > kSharedErrorShare * score ? 2 * slack : slack;
}

float Scorer::Error(float score, Slot slot) const {
  if (space_ != Space::kInverted) return Slack(score) * norm(slot) + kMinError;
  const double weight = double{weight_} * Weight(*table_, slot);
  return Slack(score / weight) * norm(slot) * weight + kMinError;
}

float Scorer::Gap(float score, Slot slot) const {
  if (space_ != Space::kDot) return std::max(score, 0.0F);
  return std::clamp(query_.norm * norm(slot) + score, 0.0F, kMaxGapToScore * std::abs(score));
}

}  // namespace sixhop
