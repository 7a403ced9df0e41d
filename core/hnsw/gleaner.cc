#include "core/hnsw/gleaner.h"

#include <algorithm>

namespace sixhop {
namespace {

// The links of so many nodes are on their way from memory together, and then their neighbours'
// codes. Expansions go in batches of this size, each of which tightens the bounds for the next.
constexpr size_t kStrideNodes = 12;

}  // namespace

bool Gleaner::Glean(Walker& walker, const Graph& graph, Scorer& scorer, const Matches& matches,
                    const Gleaning& gleaning) {
  graph_ = &graph;
  scorer_ = &scorer;
  matches_ = &matches;
  visited_ = &walker.visited();
  gleaning_ = gleaning;
  hops_ = 0;
  waiting_.clear();
  found_.Clear();
  found_.Restart(gleaning.capacity);
  nearest_.Clear();
  nearest_.Restart(walker.pool().size());
  for (size_t i = 0; i < walker.pool().size(); ++i) {
    const Scored node = {walker.pool().score(i), walker.pool().slot(i)};
    nearest_.Insert(node.score, node.slot);
    nearest_.Expand();
    Keep({&node, 1});
  }
  Keep(walker.passed_over());

  while (visited_->size() <= gleaning.max_scores && !found_.full()) {
    const bool glance = !PickToExpand();
    // The nearer half goes first, since its matches draw the horizon in.
    if (glance && !PickToGlanceAt(Bound(gleaning.glance_margin / 2, gleaning.glance_rank / 2)) &&
        !PickToGlanceAt(horizon_)) {
      return true;
    }
    Visit(glance);
  }
  return false;
}

bool Gleaner::PickToExpand() {
  batch_.clear();
  while (batch_.size() < kStrideNodes && nearest_.has_next()) batch_.push_back(nearest_.Expand());
  const float reach = Bound(gleaning_.margin, gleaning_.k);
  while (batch_.size() < kStrideNodes && found_.has_next() &&
         found_.score(found_.next()) <= reach) {
    batch_.push_back(found_.Expand());
  }
  return !batch_.empty();
}

bool Gleaner::PickToGlanceAt(float bound) {
  batch_.resize(waiting_.size());
  size_t picked = 0;
  size_t kept = 0;
  for (const Scored node : waiting_) {
    batch_[picked] = node.slot;
    waiting_[kept] = node;
    picked += static_cast<size_t>(node.score <= bound);
    kept += static_cast<size_t>(node.score > bound) & static_cast<size_t>(node.score <= horizon_);
  }
  batch_.resize(picked);
  waiting_.resize(kept);
  return picked > 0;
}

void Gleaner::Visit(bool glance) {
  hops_ += batch_.size();
  const auto stride_at = [&](size_t begin) {
    begin = std::min(begin, batch_.size());
    return std::span(batch_).subspan(begin, std::min(kStrideNodes, batch_.size() - begin));
  };
  for (const Slot node : stride_at(0)) graph_->links(node, 0).Prefetch();
  size_t scored = visited_->size();
  for (size_t begin = 0; begin < batch_.size(); begin += kStrideNodes) {
    for (const Slot node : stride_at(begin + kStrideNodes)) graph_->links(node, 0).Prefetch();
    const size_t arriving = visited_->size();
    if (glance) {
      Glance(stride_at(begin));
    } else {
      for (const Slot node : stride_at(begin)) visited_->AddNew(graph_->links(node, 0));
    }
    scorer_->Prefetch(visited_->between(arriving, visited_->size()));
    Consider(scored, arriving);
    scored = arriving;
  }
  Consider(scored, visited_->size());
}

void Gleaner::Glance(std::span<const Slot> nodes) {
  // Atomic loads would keep the second loop's pointers out of registers.
  Slot targets[kStrideNodes * kMaxLinks];
  size_t count = 0;
  for (const Slot node : nodes) {
    const LinkList links = graph_->links(node, 0);
    const size_t capacity = links.capacity();
#pragma GCC unroll 8
    for (size_t i = 0; i < capacity; ++i) targets[count + i] = links[i].target();
    count += capacity;
  }
  // The ends of lists pass through without a branch, and Add drops them.
  const Slot last = std::min(matches_->slots->size(), graph_->size()) - 1;
  size_t kept = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const Slot slot = targets[kept] = targets[i];
    kept += matches_->Likely(*graph_, std::min(slot, last) / 64) >> (slot % 64) & 1;
  }
  for (const Slot slot : std::span(targets, kept)) visited_->Add(slot);
}

void Gleaner::Consider(size_t begin, size_t end) {
  for (; begin < end; begin += kMaxLinks) {
    const std::span<const Slot> slots = visited_->between(begin, std::min(end, begin + kMaxLinks));
    float scores[kMaxLinks];
    Scored near[kMaxLinks];
    scorer_->Score(slots, scores);
    size_t count = 0;
    for (size_t i = 0; i < slots.size(); ++i) {
      near[count] = {scores[i], slots[i]};
      count += static_cast<size_t>(scores[i] <= horizon_);
    }
    for (const Scored node : std::span(near, count)) {
      if (node.score < nearest_.score(nearest_.size() - 1)) nearest_.Insert(node.score, node.slot);
    }
    Keep({near, count});
  }
}

void Gleaner::Keep(std::span<const Scored> nodes) {
  waiting_.insert(waiting_.end(), nodes.begin(), nodes.end());
  for (const Scored node : nodes) {
    matches_->ForEachAt(*graph_, node.slot, gleaning_.k,
                        [&](Slot) { found_.Insert(node.score, node.slot); });
  }
  horizon_ = Bound(gleaning_.glance_margin, gleaning_.glance_rank);
  size_t size = found_.size();
  while (size > 0 && found_.score(size - 1) > horizon_) --size;
  found_.Truncate(size);
}

float Gleaner::Bound(float margin, size_t rank) const {
  rank = std::max<size_t>(rank, gleaning_.k);
  if (found_.size() < rank) return kInfinity;
  const float kth = found_.score(gleaning_.k - 1);
  const Slot node = found_.slot(gleaning_.k - 1);
  return std::max({found_.score(rank - 1), kth + margin * scorer_->Gap(kth, node),
                   kth + gleaning_.error_share * scorer_->Error(kth, node)});
}

}  // namespace sixhop
