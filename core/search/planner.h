#pragma once

#include <cstdint>
#include <optional>

#include "core/hnsw/gleaner.h"
#include "core/hnsw/walker.h"
#include "core/model/search.h"

namespace sixhop {

// How hard a walk tries, unless the search names a fixed ef.
struct EffortLevel {
  static constexpr float kMinScale = 1.0F / 16;
  static constexpr float kMaxScale = 64;

  // The pool grows in proportion, and the margin more slowly. Above kMaxScale, the search scans.
  float scale = 1;
  // Without a measurement of its recall, a walk adds safeguards for odd data, which cost more than
  // they gain on the usual kind.
  bool measured = false;
  // What such walks were found to cost on average, in scanned codes. 0 if that is unknown.
  float cost = 0;
};

// What the planner knows of a collection and a filter.
struct Census {
  uint64_t vectors = 0;
  uint64_t matches = 0;
  uint64_t pending = 0;
  uint64_t graph_threshold = 0;
  bool has_graph = false;
  bool filtered = false;
  bool dot = false;
  // The share of matches among the nodes around the query, once a probe has found it out.
  std::optional<double> local_share;
  EffortLevel level;
  const Hole* hole = nullptr;  // For a stored vector that stands in for a new query.
};

struct Route {
  Plan plan = Plan::kScan;  // Never kWalkThenScan, which is what becomes of a walk that gives up.
  Effort effort;            // For a walk.
  uint64_t cost = 0;        // Roughly, in scanned codes.
  // The walk pauses early, at its max_scores. Plan again with the local share, and resume it.
  bool probe = false;
  // If set, the walk is without the filter, and this follows it.
  std::optional<Gleaning> gleaning;
};

// Picks the cheapest route that finds the `k` nearest matches. A pure function.
Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k);

// Whether a walk to the `k` nearest matches would glean them.
bool Gleans(const Census& census, uint32_t k);

// Whether the search walks at some level of effort.
bool MayWalk(Census census, uint32_t k);

// What a search that walked has cost, in scanned codes.
double CostOf(const Census& census, const Diagnostics& diagnostics);

// A query may be so hard that a walk cannot vouch for its answer. Whether a scan should then follow
// a walk that scored this many nodes.
bool ScanIsAffordable(const Census& census, uint64_t scored);

}  // namespace sixhop
