#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "core/base/bitset.h"
#include "core/hnsw/graph.h"
#include "core/hnsw/pool.h"
#include "core/hnsw/visited.h"
#include "core/vectors/scorer.h"

namespace sixhop {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The slots that a search may return. A walk crosses the others as bridges.
struct Matches {
  const Bitset* slots = nullptr;
  Slot excluded = kNoSlot;

  bool Contains(Slot slot) const { return slot != excluded && slots->Contains(slot); }

  // Bit i says whether node 64 * word + i is a match, or may have one among its copies.
  uint64_t Likely(const Graph& graph, size_t word) const {
    return slots->words()[word] | graph.may_have_copies(word);
  }

  // Calls `visit` with the matches among a node and its copies, up to `limit` of them.
  template <class Visit>
  void ForEachAt(const Graph& graph, Slot node, size_t limit, Visit visit) const {
    // Most nodes have none, and a look at the chain would miss the cache.
    const bool copies = (graph.may_have_copies(node / 64) >> (node % 64) & 1) != 0;
    for (Slot slot = node; slot != kNoSlot && limit > 0;
         slot = copies ? graph.next_copy(slot) : kNoSlot) {
      if (!Contains(slot)) continue;
      visit(slot);
      --limit;
    }
  }
};

struct Scored {
  float score;
  Slot slot;
};

// Lets a walk see the base layer as if one node had never been added.
struct Hole {
  Slot node = kNoSlot;
  // The links, from and to, that its neighbours would have had in its place.
  std::vector<std::pair<Slot, Slot>> detours;
};

// How far a walk goes. It expands the `ef` best nodes, and every node within its *reach*: the score
// of the k-th best match, plus a margin. So a hard query, with many nodes at nearly that score,
// gets more work than an easy one.
struct Effort {
  uint32_t k = 1;
  uint32_t ef = 1;
  // The share of Scorer::Gap that the reach adds. Unless it is 0, the reach also covers this share
  // of the error.
  float margin = 0;
  float error_share = 1;
  // While the k best matches keep changing, ef grows: until the walk has made this many times the
  // hops that it took to find them. With 0, ef is fixed.
  float patience = 0;
  // With patience, widens the margin where the best nodes are nearly equal. The nodes within it are
  // then a few groups of near-copies, which lead to few others.
  bool widen = false;
  // The most nodes within reach that the pool holds. At least ef.
  uint32_t capacity = 1;
  // Scores every node that it meets, with no prefilter, and keeps the scores of all.
  bool remember = false;
  // Sets out from the graph's starts as well.
  bool from_starts = false;
  // For the upper layers.
  uint32_t upper_ef = 1;
  float upper_margin = 0;
  // Matches above this score are of no interest.
  float ceiling = kInfinity;
  // Nodes at this rank in the pool and beyond are kept, but not expanded.
  uint32_t breadth = std::numeric_limits<uint32_t>::max();
  const Hole* hole = nullptr;
  // The walk gives up once it has scored this many nodes in one layer.
  uint64_t max_scores = std::numeric_limits<uint64_t>::max();
};

// Says which of a node's neighbours in the base layer are worth scoring.
class Prefilter {
 public:
  virtual ~Prefilter() = default;

  // Starts loading what Screen will read.
  virtual void Prefetch(Slot node) const = 0;
  // Adds the neighbours that may score below the threshold to `visited`, given the node's own
  // score. Returns false if it cannot tell.
  virtual bool Screen(Slot node, float score, float threshold, Visited& visited) = 0;
};

// Searches a graph, layer by layer. One thread uses it at a time; reusing it avoids allocations.
class Walker {
 public:
  // Starts at `entry`, and keeps to the slots below `limit`. The graph, the scorer and the
  // prefilter must outlive the search.
  void Start(const Graph& graph, Slot entry, size_t limit, Scorer& scorer,
             Prefilter* prefilter = nullptr);

  // Searches one layer, from the nodes that the layer before has left in the pool. Without
  // `matches`, every node is one. Returns false if it gave up.
  bool Walk(int layer, const Effort& effort, const Matches* matches = nullptr);
  // Goes on with a walk of the base layer that gave up, or has ended. Of the effort, only a lower
  // ef, the margin and max_scores count.
  bool Resume(const Effort& effort);
  // Walks every layer from the entry's down to the one above `layer`. A margin lets it look past
  // a cluster that is not the query's, where all nodes are about as far.
  void DescendTo(int layer, uint32_t ef, float margin);

  // Refines the scorer if the last walk's scores were too coarse for its neighbourhood. Returns
  // whether it did, and the search must start again.
  bool RefineIfCoarse();
  // Whether the pool reaches as far as the last walk's k-th match, or its ceiling.
  bool CoversMatches() const;
  // Whether the last walk found more nodes within its margin than the pool holds.
  bool saturated() const { return effort_.margin > 0 && pool_.full(); }
  // The nodes that the last walk met.
  std::span<const Slot> met() const { return visited_.between(0, visited_.size()); }
  // For going on from the last walk.
  Visited& visited() { return visited_; }
  // If the last walk remembered them, the nodes that it scored and the pool does not hold.
  std::span<const Scored> passed_over() const { return passed_over_; }

  const Pool& pool() const { return pool_; }
  // The nodes expanded in each layer since Start.
  std::span<const uint32_t> hops() const { return {hops_, static_cast<size_t>(top_layer_) + 1}; }

 private:
  // Both return false if they gave up. A step expands nodes until the pool is spent.
  bool Finish(int layer);
  bool Step(int layer);
  // Follows the hole's detours from the expanded nodes. Returns whether it met new nodes.
  bool Detour();
  // Raises ef and refills the pool, if the walk has not been patient enough.
  bool Extend();
  // Widens the margin once and refills the pool, if the best nodes are one tight group.
  bool Widen();
  // Takes the best candidate, and starts loading its links.
  void Expand(int layer);
  // Starts loading the codes of an expanded node's new neighbours.
  void Fetch(int layer, float score, Slot node);
  // Scores the slots, and keeps those that beat the threshold.
  void Consider(std::span<const Slot> slots);
  // The same for any number of slots, from the log of those that were met.
  void ConsiderMet(size_t begin, size_t end);
  void CountMatches(float score, Slot node);
  // Renews the reach, drops the nodes beyond it and ef, and renews the threshold.
  void Trim();
  bool IsCoarse() const;

  const Graph* graph_ = nullptr;
  Scorer* scorer_ = nullptr;
  Prefilter* prefilter_ = nullptr;
  bool screening_ = false;    // In this walk.
  bool remembering_ = false;  // Likewise.
  const Matches* matches_ = nullptr;
  size_t limit_ = 0;
  int top_layer_ = 0;
  Effort effort_;

  Pool pool_;
  Pool best_matches_;
  Visited visited_;
  std::vector<Scored> passed_over_;
  std::vector<Scored> expanded_;
  std::vector<uint32_t> gain_hops_;  // When the k best matches changed.
  float kth_ = kInfinity;
  Slot new_kth_ = kNoSlot;  // Its node, until the reach has followed.
  float reach_ = kInfinity;
  float threshold_ = kInfinity;  // A node must score below this to enter the pool.
  uint32_t hops_[Graph::kMaxLevel + 1] = {};
};

}  // namespace sixhop
