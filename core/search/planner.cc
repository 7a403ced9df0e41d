#include "core/search/planner.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace sixhop {
namespace {

// The default effort.
const uint32_t kMinEf = getenv("MINEF") ? atoi(getenv("MINEF")) : 40;
const float kMargin = getenv("MARGIN") ? atof(getenv("MARGIN")) : 0.12F;
const uint32_t kUpperEf = getenv("UEF") ? atoi(getenv("UEF")) : 4;
constexpr uint32_t kMinCapacity = 1'024;
constexpr uint32_t kCapacityPerEf = 8;
// With a fixed pool, the upper layers get this much smaller a one.
constexpr uint32_t kEfPerUpperEf = 32;
// Past this many nodes, moving the pool's entries costs more than scoring them.
constexpr double kMaxFilteredEf = 16'384;

// Costs, in the time that a scan takes for one code.
constexpr double kExactCost = 8;
constexpr double kWalkScoreCost = 4;
constexpr double kScoresPerHop = 16;
// A filtered walk that has to give up should have wasted only this share of the scan that follows.
constexpr double kMaxWastedShare = 0.35;

}  // namespace

Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k) {
  if (options.exact) return {Plan::kExact, {}, static_cast<uint64_t>(census.matches * kExactCost)};
  const Route scan = {Plan::kScan, {}, census.matches};
  if (!census.has_graph || census.matches <= k) return scan;

  // The k nearest matches lie among about k / share nearest nodes.
  const double share = static_cast<double>(census.matches) / census.vectors;
  const double bridges = std::min(kMaxFilteredEf, 1.5 * k * (1 / share - 1));
  // Within a distance there may be far fewer than k matches, and the reach finds out how many.
  const uint32_t expected = options.max_distance ? std::min(k, kMinEf) : k;
  Route walk = {census.filtered ? Plan::kFilteredWalk : Plan::kWalk};
  Effort& effort = walk.effort;
  effort.k = k;
  effort.ef = std::max(options.ef.value_or(kMinEf + expected / 2), expected) + bridges;
  effort.capacity = std::max(kMinCapacity, kCapacityPerEf * std::max(effort.ef, k));
  effort.upper_ef = options.ef ? 1 + *options.ef / kEfPerUpperEf : kUpperEf;
  // Many near nodes lend each other links, so a larger neighbourhood needs less of a margin.
  effort.margin = options.ef ? 0 : kMargin * std::pow(std::min(1.0, 10 * share / expected), 0.25);
  walk.cost = effort.ef * kScoresPerHop * kWalkScoreCost + census.pending;
  if (options.ef) return walk;

  if (census.vectors < census.graph_threshold) return scan;
  if (!census.filtered) return census.graph_threshold == 0 || walk.cost < scan.cost ? walk : scan;
  const double budget = kMaxWastedShare * scan.cost;
  effort.max_scores = budget / kWalkScoreCost;
  return walk.cost < budget ? walk : scan;
}

}  // namespace sixhop
