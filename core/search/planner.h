#pragma once

#include <cstdint>
#include <optional>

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
  bool probe = false;       // The effort is only a probe's. Plan again with the local share.
};

// Picks the cheapest route that finds the `k` nearest matches. A pure function.
Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k);

// Whether the search walks at some level of effort.
bool MayWalk(Census census, uint32_t k);

// A query may be so hard that a walk cannot vouch for its answer. Whether a scan should then follow
// a walk that scored this many nodes.
bool ScanIsAffordable(const Census& census, uint64_t scored);

}  // namespace sixhop
