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
  matches_ = matches;
  kth_ = reach_ = kInfinity;
  pool_.Restart(effort.capacity, effort.breadth);
  visited_.Reset(limit_);
  screening_ = prefilter_ != nullptr && layer == 0 && !effort.leap && !scorer_->refined();
  screened_.clear();
  passed_over_.clear();
  gain_hops_.clear();
  best_matches_.Clear();
  best_matches_.Restart(effort.k);
  if (effort.ceiling < kInfinity) SetKth(effort.ceiling, pool_.slot(0));
  for (size_t i = 0; i < pool_.size(); ++i) {
    visited_.Add(pool_.slot(i));
    if (pool_.score(i) < kth_) CountMatches(pool_.score(i), pool_.slot(i));
  }
  Trim();
  visited_.Add(effort.hidden);
  if (effort.from_starts) {
    const size_t seeds = visited_.size();
    for (const Slot start : graph_->starts()) visited_.Add(start);
    ConsiderMet(seeds, visited_.size());
  }
  do {
    if (!(effort.leap ? Leap() : screening_ ? StepScreened() : Step(layer))) return false;
  } while (effort.patience > 0 && (Extend() || Widen()));
  return true;
}

bool Walker::Extend() {
  const size_t recent = 1 + std::min<size_t>(effort_.k, gain_hops_.size()) / kMatchesPerLateGain;
  if (gain_hops_.size() < recent || pool_.full()) return false;
  const float wanted = effort_.patience * gain_hops_[gain_hops_.size() - recent];
  if (wanted <= hops_[0] || passed_over_.empty()) return false;
  const size_t added = std::min({static_cast<size_t>(wanted) - hops_[0] + pool_.size() / 4 + 1,
                                 effort_.capacity - pool_.size(), passed_over_.size()});
  const auto best = passed_over_.end() - added;
  std::ranges::nth_element(passed_over_, best, std::greater(), &std::pair<float, Slot>::first);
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
  std::erase_if(passed_over_, [&](const std::pair<float, Slot>& entry) {
    if (entry.first <= reach_) pool_.Insert(entry.first, entry.second);
    return entry.first <= reach_;
  });
  Trim();
  return true;
}

bool Walker::Step(int layer) {
  // While one hop's codes are on their way from memory, the hop before is scored.
  size_t scored = visited_.size();
  while (pool_.has_next() || scored < visited_.size()) {
    if (scored > effort_.max_scores) return false;
    size_t ready = visited_.size();
    if (pool_.has_next()) Fetch(layer);
    if (hops_[layer] <= kHopsBeforeOverlap) ready = visited_.size();
    Consider(layer, visited_.between(scored, ready));
    scored = ready;
  }
  return true;
}

inline void Walker::Screen(float score, Slot node) {
  const size_t before = visited_.size();
  if (!prefilter_->Screen(node, score, threshold_, visited_)) {
    visited_.AddNew(graph_->links(node, 0));
  }
  scorer_->Prefetch(visited_.between(before, visited_.size()));
}

bool Walker::StepScreened() {
  // The threshold has risen since these were screened, so more of their neighbours pass.
  size_t scored = visited_.size();
  for (const auto& [score, node] : screened_) Screen(score, node);
  ConsiderMet(scored, visited_.size());
  // While one hop's sketches and the codes of the hop before are on their way from memory, the hop
  // before that is scored.
  scored = visited_.size();
  size_t done = screened_.size();
  const size_t depth = 1;
  const uint32_t first = 4;
  while (pool_.has_next() || done < screened_.size() || scored < visited_.size()) {
    if (scored > effort_.max_scores) return false;
    const bool overlap = hops_[0] >= first;
    const bool expanded = pool_.has_next();
    if (expanded) {
      ++hops_[0];
      const float score = pool_.score(pool_.next());
      screened_.emplace_back(score, pool_.Expand());
      if (depth > 0 || !overlap) prefilter_->Prefetch(screened_.back().second);
    }
    size_t ready = visited_.size();
    if (done + (expanded && overlap ? depth : 0) < screened_.size()) {
      Screen(screened_[done].first, screened_[done].second);
      ++done;
    }
    if (depth == 0 && pool_.has_next()) prefilter_->Prefetch(pool_.slot(pool_.next()));
    if (!overlap) ready = visited_.size();
    Consider(0, visited_.between(scored, ready));
    if (depth == 0 && pool_.has_next()) prefilter_->Prefetch(pool_.slot(pool_.next()));
    scored = ready;
  }
  return true;
}

bool Walker::Leap() {
  const auto likely = [&](size_t word) { return matches_->Likely(*graph_, word); };
  const auto is_bridge = [&](Slot slot) { return (likely(slot / 64) >> (slot % 64) & 1) == 0; };
  // While one hop's bridges are on their way from memory, the matches of the hop before are scored.
  size_t scored = visited_.size();
  while (pool_.has_next() || scored < visited_.size()) {
    if (scored > effort_.max_scores) return false;
    const size_t bridges = visited_.size();
    if (pool_.has_next()) {
      ++hops_[0];
      visited_.AddNew(graph_->links(pool_.Expand(), 0));
    }
    const size_t found = visited_.Partition(bridges, is_bridge);
    for (const Slot bridge : visited_.between(bridges, found)) graph_->links(bridge, 0).Prefetch();
    ConsiderMet(scored, bridges);
    for (size_t i = bridges; i < found; ++i) {
      visited_.AddNew(graph_->links(visited_.between(i, found).front(), 0), likely);
    }
    scorer_->Prefetch(visited_.between(found, visited_.size()));
    scored = found;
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
  if (effort_.patience > 0) {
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
    if (pool_.Insert(score, slot) <= pool_.next() + 2 && !screening_) {
      graph_->links(slot, layer).Prefetch();
    }
    if (score < kth_) CountMatches(score, slot);
  }
  Trim();
}

void Walker::ConsiderMet(size_t begin, size_t end) {
  for (; begin < end; begin += kMaxLinks) {
    Consider(0, visited_.between(begin, std::min(end, begin + kMaxLinks)));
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
  if (best->size() >= effort_.k) SetKth(best->score(effort_.k - 1), best->slot(effort_.k - 1));
}

inline void Walker::SetKth(float score, Slot node) {
  kth_ = reach_ = std::min(score, effort_.ceiling);
  if (effort_.margin == 0) return;
  reach_ += std::max(effort_.margin * scorer_->Gap(kth_, node),
                     effort_.error_share * scorer_->Error(kth_, node));
}

inline void Walker::Trim() {
  for (size_t i = pool_.size() - 1; i >= effort_.ef && pool_.score(i) > reach_; --i) {
    if (effort_.patience > 0) passed_over_.emplace_back(pool_.score(i), pool_.slot(i));
    pool_.DropLast();
  }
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
