#pragma once

#include <span>
#include <vector>

#include "core/base/cancellation.h"
#include "core/hnsw/walker.h"
#include "core/search/planner.h"
#include "core/search/shortlist.h"

namespace sixhop {

// One state of a collection, as a search needs it. Every match is in the graph or pending.
struct SearchSpace {
  const PointTable& points;
  const VectorTable& vectors;
  const Graph& graph;
  std::span<const Slot> pending;
  Matches matches;
  Census census;
};

// Answers queries: plans, walks or scans, and rescores. One thread uses it at a time; reusing it
// avoids allocations.
class Searcher {
 public:
  // The min(k, matches) nearest matches within the options' max_distance, by (distance, id), valid
  // until the next call. Fills in the plan, the counts and, if the options ask, the hops.
  absl::StatusOr<std::span<const Neighbour>> Search(const SearchSpace& space,
                                                    std::span<const float> query, uint32_t k,
                                                    const SearchOptions& options,
                                                    const Cancellation& cancellation,
                                                    Diagnostics& diagnostics);

 private:
  // Walks to the query's neighbourhood, and plans by the matches there.
  Route Probe(const SearchSpace& space, const Effort& effort, const SearchOptions& options,
              uint32_t k);
  // Goes on from the probe, if there was one. Returns false if the walk gave up, or its answer
  // cannot be trusted.
  bool Walk(const SearchSpace& space, Effort effort, uint32_t k, float max_distance, bool probed);
  // Walks the base layer, and again with the originals if the codes were too coarse.
  bool WalkFinely(const SearchSpace& space, const Effort& effort, const Matches* matches,
                  bool from_the_top);
  absl::Status ScanMatches(const SearchSpace& space, bool exact, const Cancellation& cancellation);

  Scorer scorer_;
  Walker walker_;
  Shortlist shortlist_;
  std::vector<Slot> slots_;
};

}  // namespace sixhop
