#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/vectors/vector_table.h"

namespace sixhop {

// Compares one query with stored vectors, a batch at a time, and counts the comparisons. It starts
// on the codes, and goes to the originals once it is refined. One thread uses it at a time; reusing
// it avoids allocations. The table must outlive each aim.
//
// A *score* orders vectors as their distances do, smaller first: the squared Euclidean distance (of
// unit vectors, under cosine), or minus the dot product with the centred vector.
//
// The dot product says nothing of which vectors are near each other, and Euclidean links lead away
// from the long vectors that win it. So under dot, stored vectors are compared for linking by
// |x - y|^2 / (|x| |y|)^1.5, with lengths from the centre. With a power of 2 that is the distance
// after an inversion, which turns the half-space of a query's best answers into a ball, whose
// points a graph of near neighbours connects. The lower power keeps the short vectors well linked
// too.
class Scorer {
 public:
  struct Counts {
    uint64_t code = 0;
    uint64_t exact = 0;
  };

  // Aims at a user's query.
  void Aim(const VectorTable& table, std::span<const float> query);
  // The same at a fraction of the cost. Only Distance may follow.
  void AimWithoutCodes(const VectorTable& table, std::span<const float> query);
  // Aims at a stored vector, to compare it with others for linking.
  void AimAtStored(const VectorTable& table, Slot slot);
  // The same, at a fraction of the cost: from the slot's code, or `refined` from its original.
  // Only Prefetch and Score may follow.
  void AimAtPeer(const VectorTable& table, Slot slot, bool refined);
  // Whether AimAtPeer's codes can tell apart the vectors that lie at `score` from `slot`.
  static bool PeerCodesResolve(const VectorTable& table, Slot slot, float score);

  // What the inversion multiplies a squared distance by, for one of its two ends.
  static float Weight(const VectorTable& table, Slot slot);

  // What Aim made of the query.
  const Projected& query() const { return query_; }
  const simd::ByteQuery& byte_query() const { return byte_query_; }

  void Refine() { refined_ = true; }
  bool refined() const { return refined_; }

  // Starts loading what Score will read.
  void Prefetch(std::span<const Slot> slots) const {
    if (refined_) {
      for (const Slot slot : slots) PrefetchOriginal(slot);
      return;
    }
    for (const Slot slot : slots) table_->PrefetchCode(slot);
  }
  void PrefetchOriginal(Slot slot) const { table_->originals().Prefetch(slot); }

  void Score(std::span<const Slot> slots, float* scores);
  float Score(Slot slot) {
    float score = 0;
    Score({&slot, 1}, &score);
    return score;
  }

  // The distance that users see, from the original.
  float Distance(Slot slot);
  // The highest score of a vector at this distance.
  float ScoreOf(float distance) const;
  // Whether the slot's vector is as good as the query for every search.
  bool IsCopy(Slot slot) { return Measure(table_->original(slot, buffer_)) == 0; }

  // A bound on the error of a vector's score, if its true score is at most `score`: Slack(score)
  // times the vector's norm, plus kMinError. It holds to three standard deviations.
  float Slack(float score) const;
  float norm(Slot slot) const { return table_->factors()[slot]->norm; }
  float Error(float score, Slot slot) const;
  // How far `score` is from the best that the slot's vector could have. Margins are shares of this.
  float Gap(float score, Slot slot) const;

  // Below this, scores underflow.
  static constexpr float kMinError = 1e-35F;

  const Counts& counts() const { return counts_; }

 private:
  enum class Space { kEuclidean, kAngular, kDot, kInverted };

  void Begin(const VectorTable& table, bool for_links);
  void SetQuery(simd::ByteScale scale, float gain);
  // The squared distance, twice the cosine distance, or minus the dot product.
  double Measure(std::span<const float> row);

  const simd::Kernels& kernels_ = simd::BestKernels();
  const VectorTable* table_ = nullptr;
  Space space_ = Space::kEuclidean;
  bool refined_ = false;
  Projected query_;
  std::vector<float> buffer_;
  AlignedVector<int8_t> bytes_;
  simd::ByteQuery byte_query_{};
  float spread_ = 0;           // The share of an error that may lie along a given direction.
  double centre_measure_ = 0;  // Under dot, the part of every measure that scores leave out.
  float weight_ = 1;           // The query's, under the inversion.
  Counts counts_;
};

}  // namespace sixhop
