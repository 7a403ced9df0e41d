#include "core/hnsw/walker.h"

#include <algorithm>

namespace sixhop {
namespace {

// The first hops make large strides, and waiting for their scores is cheaper than a wrong turn.
constexpr uint32_t kHopsBeforeOverlap = 2;
// Later, nearly every candidate is expanded in the end, and two at a time share their waits.
constexpr uint32_t kHopsBeforePairs = 6;
// Codes are too coarse where their error is this share of the scores that they must tell apart.
constexpr float kMaxErrorShare = 0.4F;
// A pool this many times k should reach past the error of the k-th score.
constexpr size_t kWidePoolFactor = 4;
constexpr uint32_t kMaxUpperPool = 128;
// Of so many matches, one may be found late without prolonging the walk.
constexpr uint32_t kMatchesPerLateGain = 20;
// So many best nodes within this share of the margin are one group, and widen it by this factor.
constexpr size_t kGroupNodes = 10;
constexpr float kMaxGroupSpread = 0.25F;
constexpr float kGroupMarginFactor = 1.8F;

}  // namespace

void Walker::Start(const Graph& graph, Slot entry, size_t limit, Scorer& scorer,
                   Prefilter* prefilter) {
  prefilter_ = prefilter;
  graph_ = &graph;
  scorer_ = &scorer;
  limit_ = std::min(limit, graph.size());
  top_layer_ = graph.level(entry);
  std::fill_n(hops_, top_layer_ + 1, 0);
  visited_.Reset(limit_);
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
  remembering_ = effort.remember || effort.patience > 0;
  matches_ = matches;
  kth_ = reach_ = effort.ceiling;
  new_kth_ = effort.ceiling < kInfinity ? pool_.slot(0) : kNoSlot;
  pool_.Restart(effort.capacity, effort.breadth);
  visited_.Reset(limit_);
  screening_ = prefilter_ != nullptr && layer == 0 && !effort.remember && !scorer_->refined();
  expanded_.clear();
  passed_over_.clear();
  gain_hops_.clear();
  best_matches_.Clear();
  best_matches_.Restart(effort.k);
  for (size_t i = 0; i < pool_.size(); ++i) {
    visited_.Add(pool_.slot(i));
    if (pool_.score(i) < kth_) CountMatches(pool_.score(i), pool_.slot(i));
  }
  Trim();
  if (effort.hole != nullptr) visited_.Add(effort.hole->node);
  if (effort.from_starts) {
    const size_t seeds = visited_.size();
    for (const Slot start : graph_->starts()) visited_.Add(start);
    ConsiderMet(seeds, visited_.size());
  }
  return Finish(layer);
}

bool Walker::Resume(const Effort& effort) {
  effort_.ef = std::min(effort_.ef, effort.ef);
  effort_.margin = effort.margin;
  effort_.max_scores = effort.max_scores;
  Trim();
  return Finish(0);
}

bool Walker::Finish(int layer) {
  do {
    if (!Step(layer)) return false;
  } while ((effort_.hole != nullptr && Detour()) ||
           (effort_.patience > 0 && (Extend() || Widen())));
  return true;
}

bool Walker::Detour() {
  const size_t before = visited_.size();
  for (const auto& [from, to] : effort_.hole->detours) {
    for (size_t i = 0; i < std::min(pool_.next(), pool_.size()); ++i) {
      if (pool_.slot(i) == from) visited_.Add(to);
    }
  }
  ConsiderMet(before, visited_.size());
  return visited_.size() > before;
}

bool Walker::Extend() {
  const size_t recent = 1 + std::min<size_t>(effort_.k, gain_hops_.size()) / kMatchesPerLateGain;
  if (gain_hops_.size() < recent || pool_.full()) return false;
  const float wanted = effort_.patience * gain_hops_[gain_hops_.size() - recent];
  if (wanted <= hops_[0] || passed_over_.empty()) return false;
  const size_t added = std::min({static_cast<size_t>(wanted) - hops_[0] + pool_.size() / 4 + 1,
                                 effort_.capacity - pool_.size(), passed_over_.size()});
  const auto best = passed_over_.end() - added;
  std::ranges::nth_element(passed_over_, best, std::greater(), &Scored::score);
  for (const auto& [score, slot] : std::span(best, added)) pool_.Insert(score, slot);
  passed_over_.erase(best, passed_over_.end());
  effort_.ef = pool_.size();
  Trim();
  return true;
}

bool Walker::Widen() {
  if (!effort_.widen || kth_ == kInfinity || pool_.size() < kGroupNodes || pool_.full())
    return false;
  const float margin = reach_ - kth_;
  if (pool_.score(kGroupNodes - 1) - pool_.score(0) >= kMaxGroupSpread * margin) return false;
  effort_.widen = false;
  effort_.margin *= kGroupMarginFactor;
  reach_ = kth_ + kGroupMarginFactor * margin;
  std::erase_if(passed_over_, [&](Scored node) {
    if (node.score <= reach_) pool_.Insert(node.score, node.slot);
    return node.score <= reach_;
  });
  Trim();
  return true;
}

inline void Walker::Expand(int layer) {
  ++hops_[layer];
  const float score = pool_.score(pool_.next());
  const Slot node = expanded_.emplace_back(score, pool_.Expand()).slot;
  screening_ ? prefilter_->Prefetch(node) : graph_->links(node, layer).Prefetch();
}

inline void Walker::Fetch(int layer, float score, Slot node) {
  const size_t before = visited_.size();
  if (!screening_ || !prefilter_->Screen(node, score, threshold_, visited_)) {
    visited_.AddNew(graph_->links(node, layer));
  }
  scorer_->Prefetch(visited_.between(before, visited_.size()));
}

bool Walker::Step(int layer) {
  size_t scored = visited_.size();
  if (screening_) {
    // The threshold has risen since these were screened, so more of their neighbours pass.
    for (const auto& [score, node] : expanded_) Fetch(layer, score, node);
    ConsiderMet(scored, visited_.size());
    scored = visited_.size();
  }
  // While one round's links and the codes of the round before are on their way from memory, the
  // round before that is scored.
  size_t fetched = expanded_.size();
  while (pool_.has_next() || fetched < expanded_.size() || scored < visited_.size()) {
    if (scored > effort_.max_scores) [[unlikely]] {
      for (const auto& [score, node] : std::span(expanded_).subspan(fetched)) {
        Fetch(layer, score, node);
      }
      ConsiderMet(scored, visited_.size());
      return false;
    }
    const uint32_t base_hops = layer == 0 ? hops_[0] : 0;
    const bool overlap = base_hops >= kHopsBeforeOverlap;
    const size_t awaited = expanded_.size();
    if (pool_.has_next()) Expand(layer);
    if (pool_.has_next() && base_hops >= kHopsBeforePairs) Expand(layer);
    const size_t arriving = visited_.size();
    for (const size_t end = overlap ? awaited : expanded_.size(); fetched < end; ++fetched) {
      Fetch(layer, expanded_[fetched].score, expanded_[fetched].slot);
    }
    const size_t ready = overlap ? arriving : visited_.size();
    ConsiderMet(scored, ready);
    scored = ready;
  }
  return true;
}

inline void Walker::Consider(std::span<const Slot> slots) {
  float scores[kMaxLinks];
  uint8_t near[kMaxLinks];
  scorer_->Score(slots, scores);
  size_t near_count = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    near[near_count] = i;
    near_count += static_cast<size_t>(scores[i] < threshold_);
  }
  if (remembering_) {
    size_t count = passed_over_.size();
    passed_over_.resize(count + slots.size());
    for (size_t i = 0; i < slots.size(); ++i) {
      passed_over_[count] = {scores[i], slots[i]};
      count += static_cast<size_t>(scores[i] >= threshold_);
    }
    passed_over_.resize(count);
  }
  for (size_t i = 0; i < near_count; ++i) {
    const float score = scores[near[i]];
    const Slot slot = slots[near[i]];
    pool_.Insert(score, slot);
    if (score < kth_) CountMatches(score, slot);
  }
  if (near_count > 0) Trim();
}

void Walker::ConsiderMet(size_t begin, size_t end) {
  for (; begin < end; begin += kMaxLinks) {
    Consider(visited_.between(begin, std::min(end, begin + kMaxLinks)));
  }
}

inline void Walker::CountMatches(float score, Slot node) {
  const Pool* best = matches_ == nullptr ? &pool_ : &best_matches_;
  bool gained = matches_ == nullptr;
  if (matches_ != nullptr) {
    matches_->ForEachAt(*graph_, node, effort_.k, [&](Slot) {
      best_matches_.Insert(score, node);
      gained = true;
    });
  }
  if (!gained) return;
  if (effort_.patience > 0) gain_hops_.push_back(hops_[0]);
  if (best->size() < effort_.k) return;
  kth_ = std::min(best->score(effort_.k - 1), effort_.ceiling);
  new_kth_ = best->slot(effort_.k - 1);
}

inline void Walker::Trim() {
  if (const Slot node = std::exchange(new_kth_, kNoSlot); node != kNoSlot) {
    reach_ = effort_.margin == 0
                 ? kth_
                 : kth_ + std::max(effort_.margin * scorer_->Gap(kth_, node),
                                   effort_.error_share * scorer_->Error(kth_, node));
  }
  size_t size = pool_.size();
  if (!remembering_ && size >= effort_.ef && pool_.score(effort_.ef - 1) > reach_) {
    size = effort_.ef;
  }
  for (; size > effort_.ef && pool_.score(size - 1) > reach_; --size) {
    if (remembering_) passed_over_.emplace_back(pool_.score(size - 1), pool_.slot(size - 1));
  }
  pool_.Truncate(size);
  const float last = pool_.score(pool_.size() - 1);
  threshold_ = pool_.size() < effort_.ef ? kInfinity : pool_.full() ? last : std::max(last, reach_);
}

bool Walker::RefineIfCoarse() {
  if (scorer_->refined() || !IsCoarse()) return false;
  scorer_->Refine();
  return true;
}

bool Walker::IsCoarse() const {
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
