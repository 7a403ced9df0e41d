#include "core/search/shortlist.h"

#include <algorithm>
#include <cmath>

namespace sixhop {
namespace {

constexpr size_t kScanBatchSlots = 32;
constexpr size_t kPrefetchDistanceRows = 2;
// A scan settles when this many slots wait beyond k. Each time, the cutoff tightens.
constexpr size_t kMaxWaitingSlots = 512;
constexpr float kScoreRounding = 1e-6F;

}  // namespace

void Shortlist::Start(Scorer& scorer, const PointTable& points, size_t k, float max_distance) {
  scorer_ = &scorer;
  points_ = &points;
  k_ = k;
  distance_sum_ = 0;
  waiting_.clear();
  nearest_.clear();
  SetCutoff(max_distance);
}

void Shortlist::SetCutoff(float distance) {
  max_distance_ = distance;
  const float score = scorer_->ScoreOf(distance);
  cutoff_ =
      std::max(score * (1 + kScoreRounding), score * (1 - kScoreRounding)) + Scorer::kMinError;
  slack_ = scorer_->Slack(score);
}

void Shortlist::Scan(std::span<const Slot> slots) {
  const auto batch_at = [&](size_t begin) {
    begin = std::min(begin, slots.size());
    return slots.subspan(begin, std::min(kScanBatchSlots, slots.size() - begin));
  };
  scorer_->Prefetch(batch_at(0));
  for (size_t begin = 0; begin < slots.size(); begin += kScanBatchSlots) {
    const std::span<const Slot> batch = batch_at(begin);
    float scores[kScanBatchSlots];
    scorer_->Prefetch(batch_at(begin + kScanBatchSlots));
    scorer_->Score(batch, scores);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (MayBeNear(scores[i], batch[i])) Offer(scores[i], batch[i]);
    }
    if (waiting_.size() > 2 * k_ + kMaxWaitingSlots) Settle();
  }
}

void Shortlist::Measure(std::span<const Slot> slots) {
  for (size_t i = 0; i < std::min(kPrefetchDistanceRows, slots.size()); ++i) {
    scorer_->PrefetchOriginal(slots[i]);
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + kPrefetchDistanceRows < slots.size()) {
      scorer_->PrefetchOriginal(slots[i + kPrefetchDistanceRows]);
    }
    const float distance = scorer_->Distance(slots[i]);
    distance_sum_ += distance;
    if (distance > max_distance_) continue;
    points_->Prefetch(slots[i]);
    nearest_.push_back({distance, slots[i]});
    if (nearest_.size() > 2 * k_ + kScanBatchSlots) Select();
  }
  Select();
}

std::span<const Neighbour> Shortlist::Settle() {
  // The likeliest come first, so that their true distances rule out most of the others.
  const std::span<Offered> waiting = waiting_;
  const size_t likely = std::min(k_, waiting.size());
  if (!std::ranges::is_sorted(waiting, {}, &Offered::score)) {
    std::ranges::nth_element(waiting, waiting.begin() + likely, {}, &Offered::score);
  }
  Rescore(waiting.first(likely));
  Rescore(waiting.subspan(likely));
  waiting_.clear();
  return nearest_;
}

void Shortlist::Rescore(std::span<const Offered> offered) {
  slots_.clear();
  for (const Offered& entry : offered) {
    if (MayBeNear(entry.score, entry.slot)) slots_.push_back(entry.slot);
  }
  if (!slots_.empty()) Measure(slots_);
}

void Shortlist::Select() {
  std::ranges::sort(nearest_, [&](Neighbour a, Neighbour b) {
    if (a.distance != b.distance) return a.distance < b.distance;
    return points_->id(a.slot) < points_->id(b.slot);
  });
  const auto repeats = std::ranges::unique(nearest_, {}, &Neighbour::slot);
  nearest_.erase(repeats.begin(), repeats.end());
  if (nearest_.size() < k_) return;
  nearest_.resize(k_);
  SetCutoff(nearest_.back().distance);
}

}  // namespace sixhop
