#include "core/search/planner.h"

#include <algorithm>
#include <cmath>

namespace sixhop {
namespace {

// The default effort.
constexpr uint32_t kMinEf = 40;
constexpr float kMargin = 0.18F;
constexpr float kPatience = 2.5F;
// Fewer neighbours than this say too little of how hard a query is.
constexpr uint32_t kMinWatchedMatches = 10;
// Under dot, answers lie at the edge of the data, where links are fewer.
constexpr uint32_t kDotEfFactor = 2;
constexpr uint32_t kUpperEf = 2;
constexpr float kUpperMargin = 0.15F;
constexpr uint32_t kMinCapacity = 2'048;
constexpr uint32_t kCapacityPerEf = 8;
// With a fixed pool, the upper layers get this much smaller a one.
constexpr uint32_t kEfPerUpperEf = 32;
// Past this many nodes, moving the pool's entries costs more than scoring them.
constexpr double kMaxBridges = 16'384;

constexpr uint32_t kProbeEf = 16;
// Leaps connect the matches if a node has about a list's worth of them within two hops. Where they
// are many, scoring the few bridges is cheaper.
constexpr double kMinLeapShare = 0.03;
constexpr double kMaxLeapShare = 0.3;
// A leap meets more matches than a hop does.
constexpr float kLeapEffortShare = 0.7F;
// Far fewer matches than usual around the query mean that the filter follows the data.
constexpr double kMinLocalToGlobalShare = 0.6;

// Costs, in the time that a scan of all codes takes for one.
constexpr double kScatteredCodeCost = 2;
constexpr double kExactCost = 8;
constexpr double kWalkScoreCost = 4;
constexpr double kScoresPerHop = 16;
constexpr double kLeapCost = 3;  // Times a hop.
constexpr double kProbeCost = 2'000;
// A filtered walk that has to give up should have wasted only this share of the scan that follows.
// Its last scores cost about twice the usual, because its pool has grown long.
constexpr double kMaxWastedShare = 0.2;
// Leaps are tried only where the matches look normal, so they may always run to this many times
// their usual cost.
constexpr double kMinLeapAllowance = 4;
// A scan may cost this many times the walk whose answer it makes sure of.
constexpr double kMaxScanToWalkCost = 4;

uint64_t ScanCost(const Census& census) {
  return std::min<uint64_t>(census.matches * kScatteredCodeCost, census.vectors);
}

// A walk that scores every node it meets, where this share of them match.
Route PlanWalk(const Census& census, const SearchOptions& options, uint32_t k, double share) {
  // The k nearest matches lie among about k / share nearest nodes.
  const double bridges = std::min(kMaxBridges, k * (1 / share - 1));
  // Within a distance there may be far fewer than k matches, and the reach finds out how many.
  const uint32_t expected = options.max_distance ? std::min(k, kMinEf) : k;
  Route walk = {census.filtered ? Plan::kFilteredWalk : Plan::kWalk};
  Effort& effort = walk.effort;
  effort.k = k;
  effort.from_starts = true;
  const uint32_t usual_ef = (kMinEf + expected * 3 / 2) * (census.dot ? kDotEfFactor : 1);
  effort.ef = std::max(options.ef.value_or(usual_ef), expected) + bridges;
  effort.capacity = std::max(kMinCapacity, kCapacityPerEf * std::max(effort.ef, k));
  effort.upper_ef = options.ef ? 1 + *options.ef / kEfPerUpperEf : kUpperEf;
  // Under a filter, no fixed pool says how far away the matches are, so the margins stay.
  if (!options.ef || census.filtered) {
    effort.upper_margin = kUpperMargin;
    effort.patience = kPatience;
    effort.widen = !census.filtered;
    // Many near nodes lend each other links, so a larger neighbourhood needs less of a margin.
    const double nodes = (options.max_distance ? kMinWatchedMatches : k) / share;
    effort.margin = kMargin * std::pow(std::min(1.0, kMinWatchedMatches / nodes), 0.25);
  }
  walk.cost = effort.ef * kScoresPerHop * kWalkScoreCost + census.pending;
  return walk;
}

Route PlanLeaps(const Census& census, const SearchOptions& options, uint32_t k) {
  Route walk = PlanWalk(census, options, k, /*share=*/1);
  walk.effort.leap = true;
  walk.effort.ef *= kLeapEffortShare;
  walk.effort.margin *= kLeapEffortShare;
  walk.effort.patience *= kLeapEffortShare;
  walk.cost = walk.effort.ef * kLeapCost * kScoresPerHop * kWalkScoreCost + census.pending;
  return walk;
}

}  // namespace

Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k) {
  if (options.exact) return {Plan::kExact, {}, static_cast<uint64_t>(census.matches * kExactCost)};
  const Route scan = {Plan::kScan, {}, ScanCost(census)};
  if (!options.ef) k = std::max(k, kMinWatchedMatches);
  if (!census.has_graph || census.matches <= k) return scan;
  const double share = static_cast<double>(census.matches) / census.vectors;
  Route walk = PlanWalk(census, options, k, std::max(share, census.local_share.value_or(0) / 2));
  if (options.ef) return walk;
  if (census.vectors < census.graph_threshold) return scan;
  if (!census.filtered) return census.graph_threshold == 0 || walk.cost < scan.cost ? walk : scan;

  const double budget = kMaxWastedShare * scan.cost;
  if (!census.local_share && share < kMaxLeapShare) {
    if (budget < 2 * kProbeCost + census.pending) return scan;
    walk.probe = true;
    walk.effort.from_starts = false;
    walk.effort.k = walk.effort.ef = walk.effort.capacity = kProbeEf;
    walk.effort.margin = walk.effort.patience = 0;
    return walk;
  }
  const double local_share = census.local_share.value_or(share);
  if (local_share < kMinLocalToGlobalShare * share) return scan;
  if (local_share >= kMinLeapShare && local_share < 1.5 * kMaxLeapShare && share < kMaxLeapShare) {
    walk = PlanLeaps(census, options, k);
    walk.effort.max_scores = std::max(budget, kMinLeapAllowance * walk.cost) / kWalkScoreCost;
    return walk.cost < scan.cost / 2 ? walk : scan;
  }
  if (walk.cost + kProbeCost >= budget) return scan;
  walk.effort.max_scores = (budget - kProbeCost) / kWalkScoreCost;
  return walk;
}

bool ScanIsAffordable(const Census& census, uint64_t scored) {
  return ScanCost(census) <= kMaxScanToWalkCost * kWalkScoreCost * scored;
}

}  // namespace sixhop
