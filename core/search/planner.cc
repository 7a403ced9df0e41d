#include "core/search/planner.h"

#include <algorithm>
#include <cmath>

#include "core/model/limits.h"

namespace sixhop {
namespace {

// The effort at a scale of 1.
constexpr uint32_t kMinEf = 40;
constexpr float kMargin = 0.18F;
// Where recall is measured, the margin does most of the work, and the pool is for where it stalls.
constexpr uint32_t kMeasuredMinEf = 15;
constexpr float kMeasuredMargin = 0.16F;
constexpr float kPatience = 2.5F;
// The margin goes with these powers of the scale, below 1 and above. Past about kMargin, a larger
// pool buys more recall than a wider margin.
constexpr float kLowMarginPower = 0.5F;
constexpr float kHighMarginPower = 0.2F;
constexpr double kLeastEfPerHit = 0.25;
// Up to this scale, a measured effort takes up the margins that only coarse codes and clusters
// need.
constexpr float kFullCareScale = 6;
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
// What the small pool of a measured effort leaves out: always, and for each unit of its scale.
constexpr double kMinMarginHops = 12;
constexpr double kMarginHops = 25;
constexpr double kLeapCost = 3;  // Times a hop.
constexpr double kProbeCost = 2'000;
// A filtered walk that has to give up should have wasted only this share of the scan that follows.
// Its last scores cost about twice the usual, because its pool has grown long.
constexpr double kMaxWastedShare = 0.2;
// After a probe has found that the matches look normal, a walk is tried if it usually costs less
// than this share of the scan, and it may always run to this many times its usual cost.
constexpr double kMaxWalkShare = 0.5;
constexpr double kMaxMeasuredWalkShare = 0.8;
constexpr double kMinWalkAllowance = 4;
// A scan may cost this many times the walk whose answer it makes sure of.
constexpr double kMaxScanToWalkCost = 4;

uint64_t ScanCost(const Census& census) {
  return std::min<uint64_t>(census.matches * kScatteredCodeCost, census.vectors);
}

uint32_t PoolOf(double ef) { return std::lround(std::min<double>(ef, kMaxEf)); }

// Many near nodes lend each other links, so a larger neighbourhood needs less of a margin.
float MarginAround(double nodes, float scale) {
  return std::sqrt(std::sqrt(std::min(1.0, kMinWatchedMatches / nodes))) *
         std::pow(scale, scale < 1 ? kLowMarginPower : kHighMarginPower);
}

// The next three leave out the bridges, and what follows from the size of the pool.
Effort CautiousEffort(const Census& census, const SearchOptions& options, uint32_t k,
                      double share) {
  // Within a distance there may be far fewer than k matches, and the reach finds out how many.
  const uint32_t expected = options.max_distance ? std::min(k, kMinEf) : k;
  const uint32_t usual_ef = (kMinEf + expected * 3 / 2) * (census.dot ? kDotEfFactor : 1);
  const double nodes = (options.max_distance ? kMinWatchedMatches : k) / share;
  return {.k = k,
          .ef = std::max(options.ef.value_or(PoolOf(usual_ef * census.level.scale)), expected),
          .margin = kMargin * MarginAround(nodes, census.level.scale),
          .patience = kPatience,
          .widen = !census.filtered,
          .upper_ef = kUpperEf,
          .upper_margin = kUpperMargin};
}

Effort FixedEffort(const Census& census, const SearchOptions& options, uint32_t k, double share) {
  Effort effort = CautiousEffort(census, options, k, share);
  // Under a filter, no fixed pool says how far away the matches are, so the margins stay.
  if (!census.filtered) effort = {.k = k, .ef = effort.ef};
  effort.upper_ef = 1 + *options.ef / kEfPerUpperEf;
  return effort;
}

// Every setting moves with the scale without a jump, so recall can be interpolated between scales.
Effort MeasuredEffort(const Census& census, uint32_t k, double share) {
  const float scale = census.level.scale;
  const double ef = 1 + k * kLeastEfPerHit + scale * (kMeasuredMinEf + k * (1.5 - kLeastEfPerHit));
  const float care = std::min(1.0F, scale / kFullCareScale);
  const uint32_t watched = std::max(k, std::min(kMinWatchedMatches, PoolOf(ef)));
  Effort effort = {.k = watched,
                   .ef = std::max(PoolOf(ef), watched),
                   .margin = kMeasuredMargin * MarginAround(watched / share, scale),
                   .error_share = care,
                   .upper_ef = care == 1 ? kUpperEf : 1,
                   .upper_margin = kUpperMargin * care};
  // Below ef = k, only the best of the hits are expanded. Above, the limit soon ceases to matter.
  const double excess = std::max(1.0, ef / k);
  if (!census.filtered) effort.breadth = PoolOf(ef * excess * excess);
  return effort;
}

uint64_t WalkCost(const Census& census, const Effort& effort, double hop_cost) {
  const double hops =
      effort.ef + (census.level.measured ? kMinMarginHops + kMarginHops * census.level.scale : 0);
  return hops * hop_cost * kScoresPerHop * kWalkScoreCost + census.pending;
}

// A walk that scores every node it meets, where this share of them match.
Route PlanWalk(const Census& census, const SearchOptions& options, uint32_t k, double share) {
  Effort effort = options.ef              ? FixedEffort(census, options, k, share)
                  : census.level.measured ? MeasuredEffort(census, k, share)
                                          : CautiousEffort(census, options, k, share);
  // The k nearest matches lie among about k / share nearest nodes.
  effort.ef += std::min(kMaxBridges, effort.k * (1 / share - 1));
  effort.capacity = std::max(kMinCapacity, kCapacityPerEf * std::max(effort.ef, effort.k));
  effort.from_starts = true;
  effort.hole = census.hole;
  return {census.filtered ? Plan::kFilteredWalk : Plan::kWalk, effort, WalkCost(census, effort, 1)};
}

Route PlanLeaps(const Census& census, const SearchOptions& options, uint32_t k) {
  Route walk = PlanWalk(census, options, k, /*share=*/1);
  Effort& effort = walk.effort;
  effort.leap = true;
  effort.ef = std::max<uint32_t>(effort.ef * kLeapEffortShare, std::min(effort.ef, effort.k));
  effort.margin *= kLeapEffortShare;
  effort.patience *= kLeapEffortShare;
  walk.cost = WalkCost(census, effort, kLeapCost);
  return walk;
}

}  // namespace

Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k) {
  if (options.exact) return {Plan::kExact, {}, static_cast<uint64_t>(census.matches * kExactCost)};
  const Route scan = {Plan::kScan, {}, ScanCost(census)};
  if (!options.ef && !census.level.measured) k = std::max(k, kMinWatchedMatches);
  if (!census.has_graph || census.matches <= k) return scan;
  if (census.level.scale > EffortLevel::kMaxScale) return scan;
  const double share = static_cast<double>(census.matches) / census.vectors;
  Route walk = PlanWalk(census, options, k, std::max(share, census.local_share.value_or(0) / 2));
  if (options.ef) return walk;
  if (census.vectors < census.graph_threshold) return scan;
  if (!census.filtered) return census.graph_threshold == 0 || walk.cost < scan.cost ? walk : scan;

  const double budget = kMaxWastedShare * scan.cost;
  const bool within_budget = walk.cost + kProbeCost < budget;
  // Where the matches around the query look normal, a walk may cost much more than the budget.
  const double most = scan.cost * (census.level.measured ? kMaxMeasuredWalkShare : kMaxWalkShare);
  if (!census.local_share && (share < kMaxLeapShare || (!within_budget && walk.cost < most))) {
    const double probes = census.level.measured ? 1 : 2;
    if (budget < probes * kProbeCost + census.pending) return scan;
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
  } else if (within_budget) {
    walk.effort.max_scores = (budget - kProbeCost) / kWalkScoreCost;
    return walk;
  }
  walk.effort.max_scores = std::max(budget, kMinWalkAllowance * walk.cost) / kWalkScoreCost;
  return census.local_share && walk.cost < most ? walk : scan;
}

bool MayWalk(Census census, uint32_t k) {
  census.level = {EffortLevel::kMinScale, /*measured=*/true};
  return PlanSearch(census, {}, k).plan != Plan::kScan;
}

bool ScanIsAffordable(const Census& census, uint64_t scored) {
  return ScanCost(census) <= kMaxScanToWalkCost * kWalkScoreCost * scored;
}

}  // namespace sixhop
