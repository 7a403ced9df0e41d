#include "core/search/planner.h"

#include <algorithm>
#include <cmath>

namespace sixhop {
namespace {

// The default effort.
constexpr uint32_t kMinEf = 48;
constexpr float kMargin = 0.2F;
constexpr uint32_t kUpperEf = 2;
constexpr float kUpperMargin = 0.15F;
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
// A scan may cost this many times the walk whose answer it makes sure of.
constexpr double kMaxScanToWalkCost = 4;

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
  effort.ef = std::max(options.ef.value_or(kMinEf + expected * 3 / 2), expected) + bridges;
  effort.capacity = std::max(kMinCapacity, kCapacityPerEf * std::max(effort.ef, k));
  effort.upper_ef = options.ef ? 1 + *options.ef / kEfPerUpperEf : kUpperEf;
  // Under a filter, no fixed pool says how far away the matches are, so the margins stay.
  if (!options.ef || census.filtered) {
    effort.upper_margin = kUpperMargin;
    // Many near nodes lend each other links, so a larger neighbourhood needs less of a margin.
    effort.margin = kMargin * std::pow(std::min(1.0, 10 * share / expected), 0.25);
  }
  walk.cost = effort.ef * kScoresPerHop * kWalkScoreCost + census.pending;
  if (options.ef) return walk;

  if (census.vectors < census.graph_threshold) return scan;
  if (!census.filtered) return census.graph_threshold == 0 || walk.cost < scan.cost ? walk : scan;
  const double budget = kMaxWastedShare * scan.cost;
  effort.max_scores = budget / kWalkScoreCost;
  return walk.cost < budget ? walk : scan;
}

bool ScanIsAffordable(const Census& census, uint64_t scored) {
  return census.matches <= kMaxScanToWalkCost * kWalkScoreCost * scored;
}

}  // namespace sixhop
