#pragma once

#include <span>
#include <vector>

#include "core/hnsw/walker.h"
#include "core/model/point_table.h"
#include "core/vectors/scorer.h"

namespace sixhop {

struct Neighbour {
  float distance;
  Slot slot;
};

// Turns scores into exact answers. It collects every slot that may be among the k nearest, given
// the error of its score, and computes true distances for as few of them as it can. So coarse codes
// cost time, never recall. One thread uses it at a time; reusing it avoids allocations.
class Shortlist {
 public:
  // The scorer and the table must outlive the search.
  void Start(Scorer& scorer, const PointTable& points, size_t k, float max_distance);

  // Scores the slots, and offers them.
  void Scan(std::span<const Slot> slots);
  // Takes a score that the scorer gave as it is now. A slot may be offered more than once.
  void Offer(float score, Slot slot) { waiting_.push_back({score, slot}); }
  // Computes the slots' distances, whatever their codes say.
  void Measure(std::span<const Slot> slots);

  // No slot that truly scores above this is among the k nearest.
  float cutoff() const { return cutoff_; }

  // Rescores what was offered. Returns the k nearest so far within max_distance, by (distance, id).
  std::span<const Neighbour> Settle();
  // The sum of every distance computed since Start.
  double distance_sum() const { return distance_sum_; }

 private:
  struct Offered {
    float score;
    Slot slot;
  };

  bool MayBeNear(float score, Slot slot) const {
    return score - slack_ * scorer_->norm(slot) <= cutoff_;
  }
  void Rescore(std::span<const Offered> offered);
  // Cuts nearest_ to the k nearest distinct slots, and tightens the cutoff.
  void Select();
  void SetCutoff(float distance);

  Scorer* scorer_ = nullptr;
  const PointTable* points_ = nullptr;
  size_t k_ = 0;
  float max_distance_ = kInfinity;  // Or the k-th distance so far.
  float cutoff_ = kInfinity;        // Its score.
  float slack_ = 0;
  double distance_sum_ = 0;
  std::vector<Offered> waiting_;
  std::vector<Neighbour> nearest_;
  std::vector<Slot> slots_;
};

}  // namespace sixhop
