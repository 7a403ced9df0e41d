#pragma once

#include <span>
#include <vector>

#include "core/base/cancellation.h"
#include "core/hnsw/walker.h"
#include "core/search/planner.h"
#include "core/search/prefilter.h"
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
  const EdgeSketches* edge_sketches = nullptr;  // Null walks without the prefilter.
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
  // Still aimed at the last search's query.
  Scorer& scorer() { return scorer_; }
  // After an exact search, the sum of the distances to all matches.
  double distance_sum() const { return shortlist_.distance_sum(); }

 private:
  // One search's request, for its walk.
  struct Request {
    const SearchSpace& space;
    const SearchOptions& options;
    uint32_t k;
  };

  // Fills the shortlist. Returns false if the walk gave up, or its answer cannot be trusted.
  bool Walk(const Request& request, Route route);
  // Walks the base layer, and again with the originals if the codes were too coarse. After a probe,
  // `route` is the new plan. Returns false if it gave up.
  bool WalkFinely(const Request& request, Route& route, const Matches* matches);
  // Plans again, by the matches among the nodes that the walk has met.
  Route Replan(const Request& request) const;
  // The slots among these 64 whose sketches say that they may be near.
  uint64_t ScreenWord(const VectorTable& vectors, size_t word, uint64_t slots);
  absl::Status ScanMatches(const SearchSpace& space, bool exact, const Cancellation& cancellation);

  Scorer scorer_;
  Screener screener_;
  EdgePrefilter prefilter_;
  uint64_t scanned_sketches_ = 0;
  Walker walker_;
  Gleaner gleaner_;
  uint32_t gleaning_hops_ = 0;  // In the last walk.
  Shortlist shortlist_;
  std::vector<Slot> slots_;
};

}  // namespace sixhop
