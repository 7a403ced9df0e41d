#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/hnsw/walker.h"

namespace sixhop {

// How far gleaning goes. A margin is a share of Scorer::Gap, beyond the score of the k-th match.
struct Gleaning {
  uint32_t k = 1;
  // Matches within this margin have all their neighbours scored.
  float margin = 0;
  // Other nodes get a glance, if they are within this margin or ahead of the match of this rank.
  float glance_margin = 0;
  uint32_t glance_rank = 1;  // At least k.
  float error_share = 1;     // Both margins cover at least this share of the k-th score's error.
  // It gives up once it holds so many matches, or it and the walk have scored so many nodes.
  uint32_t capacity = 1;
  uint64_t max_scores = 0;
};

// Finds sparse matches around the nodes that a walk without the filter has scored. Most of those
// get only a *glance*, which reads their links and scores just the matches among them. One thread
// uses it at a time; reusing it avoids allocations.
class Gleaner {
 public:
  // Goes on from the walker's last walk, which was of the base layer and remembered its nodes.
  // Returns false if it gave up.
  bool Glean(Walker& walker, const Graph& graph, Scorer& scorer, const Matches& matches,
             const Gleaning& gleaning);

  // The best nodes that are matches or have some among their copies, once for each.
  const Pool& pool() const { return found_; }
  // The nodes whose links the last call read.
  uint32_t hops() const { return hops_; }

 private:
  // Both fill the batch, and return whether it has any node.
  bool PickToExpand();
  bool PickToGlanceAt(float bound);
  // Scores the batch's new neighbours: all, or at a glance the matches.
  void Visit(bool glance);
  // Adds the matches among the nodes' neighbours to those that were met.
  void Glance(std::span<const Slot> nodes);
  // Scores the slots that were met from `begin` to `end`.
  void Consider(size_t begin, size_t end);
  // Keeps the nodes for a glance, and their matches.
  void Keep(std::span<const Scored> nodes);
  // The score of the k-th match plus a margin, or that of the match of this rank if it is higher.
  float Bound(float margin, size_t rank) const;

  const Graph* graph_ = nullptr;
  Scorer* scorer_ = nullptr;
  const Matches* matches_ = nullptr;
  Visited* visited_ = nullptr;
  Gleaning gleaning_;

  Pool nearest_;  // The walk's pool, which goes on if gleaning leads to nearer nodes.
  Pool found_;
  std::vector<Scored> waiting_;  // For a glance.
  std::vector<Slot> batch_;
  float horizon_ = kInfinity;  // No node that scores above it gets a glance.
  uint32_t hops_ = 0;
};

}  // namespace sixhop
