#include "core/hnsw/walker.h"

#include <algorithm>

namespace sixhop {
namespace {

// The first hops make large strides, and waiting for their scores is cheaper than a wrong turn.
constexpr uint32_t kHopsBeforeOverlap = 4;
// Codes are too coarse where their error is this share of the scores that they must tell apart.
constexpr float kMaxErrorShare = 0.4F;
// A pool this many times k should reach past the error of the k-th score.
constexpr size_t kWidePoolFactor = 4;
constexpr uint32_t kMaxUpperPool = 128;

}  // namespace

void Walker::Start(const Graph& graph, Slot entry, size_t limit, Scorer& scorer) {
  graph_ = &graph;
  scorer_ = &scorer;
  limit_ = std::min(limit, graph.size());
  top_layer_ = graph.level(entry);
  std::fill_n(hops_, top_layer_ + 1, 0);
  pool_.Clear();
  pool_.Restart(1);
  pool_.Insert(scorer.Score(entry), entry);
}

void Walker::DescendTo(int layer, uint32_t ef, float margin) {
  const Effort effort = {.ef = ef, .margin = margin, .capacity = std::max(ef, kMaxUpperPool)};
  for (int above = top_layer_; above > layer; --above) Walk(above, effort);
}

bool Walker::Walk(int layer, const Effort& effort, const Matches* matches) {
  effort_ = effort;
  matches_ = matches;
  kth_ = reach_ = kInfinity;
  pool_.Restart(effort.capacity);
  visited_.Reset(limit_);
  best_matches_.Clear();
  best_matches_.Restart(effort.k);
  if (effort.ceiling < kInfinity) SetKth(effort.ceiling, pool_.slot(0));
  for (size_t i = 0; i < pool_.size(); ++i) {
    visited_.Add(pool_.slot(i));
    if (pool_.score(i) < kth_) CountMatches(pool_.score(i), pool_.slot(i));
  }
  Trim();

  // While one hop's codes are on their way from memory, the hop before is scored.
  size_t scored = visited_.size();
  while (pool_.has_next() || scored < visited_.size()) {
    if (scored > effort.max_scores) return false;
    size_t ready = visited_.size();
    if (pool_.has_next()) Fetch(layer);
    if (hops_[layer] <= kHopsBeforeOverlap) ready = visited_.size();
    Consider(layer, visited_.between(scored, ready));
    scored = ready;
  }
  return true;
}

inline void Walker::Fetch(int layer) {
  ++hops_[layer];
  const size_t before = visited_.size();
  visited_.AddNew(graph_->links(pool_.Expand(), layer));
  scorer_->Prefetch(visited_.between(before, visited_.size()));
  if (pool_.has_next()) graph_->links(pool_.slot(pool_.next()), layer).Prefetch();
}

inline void Walker::Consider(int layer, std::span<const Slot> slots) {
  float scores[kMaxLinks];
  uint8_t near[kMaxLinks];
  scorer_->Score(slots, scores);
  size_t near_count = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    near[near_count] = i;
    near_count += static_cast<size_t>(scores[i] < threshold_);
  }
  for (size_t i = 0; i < near_count; ++i) {
    const float score = scores[near[i]];
    const Slot slot = slots[near[i]];
    if (score >= threshold_) continue;
    if (pool_.Insert(score, slot) <= pool_.next() + 2) graph_->links(slot, layer).Prefetch();
    if (score < kth_) CountMatches(score, slot);
    Trim();
  }
}

inline void Walker::CountMatches(float score, Slot node) {
  const Pool* best = &pool_;
  if (matches_ != nullptr) {
    best = &best_matches_;
    matches_->ForEachAt(*graph_, node, effort_.k, [&](Slot) { best_matches_.Insert(score, node); });
  }
  if (best->size() >= effort_.k) SetKth(best->score(effort_.k - 1), best->slot(effort_.k - 1));
}

inline void Walker::SetKth(float score, Slot node) {
  kth_ = reach_ = std::min(score, effort_.ceiling);
  if (effort_.margin == 0) return;
  reach_ += std::max(effort_.margin * scorer_->Gap(kth_, node), scorer_->Error(kth_, node));
}

inline void Walker::Trim() {
  while (pool_.size() > effort_.ef && pool_.score(pool_.size() - 1) > reach_) pool_.DropLast();
  const float last = pool_.score(pool_.size() - 1);
  threshold_ = pool_.size() < effort_.ef ? kInfinity : pool_.full() ? last : std::max(last, reach_);
}

bool Walker::NeedsRefining() const {
  if (scorer_->refined()) return false;
  const size_t last = pool_.size() - 1;
  const float frontier = pool_.score(last);
  const Slot slot = pool_.slot(last);
  if (scorer_->Error(frontier, slot) > kMaxErrorShare * scorer_->Gap(frontier, slot)) return true;
  if (!pool_.full() || pool_.size() < kWidePoolFactor * effort_.k) return false;
  const size_t kth = effort_.k - 1;
  return frontier - pool_.score(kth) < scorer_->Error(pool_.score(kth), pool_.slot(kth));
}

bool Walker::CoversMatches() const {
  return kth_ < kInfinity && (!pool_.full() || kth_ <= pool_.score(pool_.size() - 1));
}

}  // namespace sixhop
