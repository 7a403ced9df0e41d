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
// Fewer near nodes than this say too little of how hard a query is.
constexpr uint32_t kMinWatchedMatches = 10;
// Under dot, answers lie at the edge of the data, where links are fewer.
constexpr uint32_t kDotEfFactor = 2;
constexpr uint32_t kUpperEf = 2;
constexpr float kUpperMargin = 0.15F;
constexpr uint32_t kMinCapacity = 2'048;
constexpr uint32_t kMinCapacityPastBreadth = 512;
constexpr uint32_t kCapacityPerEf = 8;
// With a fixed pool, the upper layers get this much smaller a one.
constexpr uint32_t kEfPerUpperEf = 32;
// Past this many nodes, moving the pool's entries costs more than scoring them.
constexpr double kMaxBridges = 16'384;

// Gleaning beats a walk over bridges where the k nearest matches lie among this many nodes, and
// less than this share of all match.
constexpr double kMinGleanedNodes = 400;
constexpr double kSparseShare = 0.3;
// The walk before it expands this many nodes, and this share of those that the matches lie among.
constexpr double kMinGleaningEf = 16;
constexpr double kGleaningEfShare = 0.125;
// Its margins, over that of a walk over bridges.
constexpr float kGleaningMargin = 0.7F;
constexpr float kGlanceMargin = 2;

constexpr uint64_t kProbeScores = 384;
// Far fewer matches than usual around the query mean that the filter follows the data.
constexpr double kMinLocalToGlobalShare = 0.6;

// Costs, in the time that a scan of all codes takes for one.
constexpr double kScatteredCodeCost = 2;
constexpr double kExactCost = 8;
constexpr double kWalkScoreCost = 3;
constexpr double kScoresPerHop = 16;
// What the small pool of a measured effort leaves out: always, and for each unit of its scale.
constexpr double kMinMarginHops = 12;
constexpr double kMarginHops = 25;
constexpr double kGlanceCost = 8;
constexpr double kProbeCost = 1'600;
// A filtered walk that has to give up should have wasted only this share of the scan that follows.
// Its last scores cost about twice the usual, because its pool has grown long.
constexpr double kMaxWastedShare = 0.2;
// After a probe has found that the matches look normal, a walk is tried if it usually costs less
// than this share of the scan, and it may always run to this many times its usual cost.
constexpr double kMaxWalkShare = 0.5;
constexpr double kMaxMeasuredWalkShare = 0.8;
constexpr double kMinWalkAllowance = 4;
// A scan may cost this many times the walk whose answer it makes sure of. A measured effort
// allows for what such walks miss.
constexpr double kMaxScanToWalkCost = 5;
constexpr double kMaxScanToMeasuredWalkCost = 1;

uint64_t ScanCost(const Census& census) {
  return std::min<uint64_t>(census.matches * kScatteredCodeCost, census.vectors);
}

uint32_t PoolOf(double ef) { return std::lround(std::min<double>(ef, kMaxEf)); }

// Many near nodes lend each other links, so a larger neighbourhood needs less of a margin.
float MarginAround(double nodes, float scale) {
  return std::sqrt(std::sqrt(std::min(1.0, kMinWatchedMatches / nodes))) *
         std::pow(scale, scale < 1 ? kLowMarginPower : kHighMarginPower);
}

// Within a distance there may be far fewer than k matches, and the reach finds out how many.
uint32_t ExpectedHits(const SearchOptions& options, uint32_t k) {
  return options.max_distance ? std::min(k, kMinEf) : k;
}

// The next three leave out the bridges, and what follows from the size of the pool.
Effort CautiousEffort(const Census& census, const SearchOptions& options, uint32_t k,
                      double share) {
  const uint32_t expected = ExpectedHits(options, k);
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
  const uint32_t watched = std::max(k, PoolOf(std::min<double>(kMinWatchedMatches, ef) * share));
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

double HopsCost(double hops) { return hops * kScoresPerHop * kWalkScoreCost; }

// A long pool is slow, and nodes past the breadth are kept only in case they are hits.
uint32_t CapacityFor(uint32_t ef, uint32_t breadth = kMinCapacity) {
  return std::max(std::clamp(breadth, kMinCapacityPastBreadth, kMinCapacity), kCapacityPerEf * ef);
}

Effort EffortFor(const Census& census, const SearchOptions& options, uint32_t k, double share) {
  return options.ef              ? FixedEffort(census, options, k, share)
         : census.level.measured ? MeasuredEffort(census, k, share)
                                 : CautiousEffort(census, options, k, share);
}

// A walk that scores every node it meets, where this share of them match.
Route PlanWalk(const Census& census, const SearchOptions& options, uint32_t k, double share) {
  Effort effort = EffortFor(census, options, k, share);
  // The k nearest matches lie among about k / share nearest nodes.
  effort.ef += std::min(kMaxBridges, ExpectedHits(options, effort.k) * (1 / share - 1));
  effort.capacity = CapacityFor(std::max(effort.ef, effort.k), effort.breadth);
  effort.from_starts = true;
  effort.hole = census.hole;
  const double margin_hops =
      census.level.measured ? kMinMarginHops + kMarginHops * census.level.scale : 0;
  return {census.filtered ? Plan::kFilteredWalk : Plan::kWalk, effort,
          static_cast<uint64_t>(HopsCost(effort.ef + margin_hops)) + census.pending};
}

Route PlanGleaning(const Census& census, uint32_t k, double share) {
  const Effort usual = EffortFor(census, {}, k, share);
  const uint32_t ef =
      PoolOf(kMinGleaningEf + kGleaningEfShare * std::sqrt(1.0 * k * usual.ef) / share);
  const double cost = HopsCost(ef + k) + kGlanceCost * usual.ef / share;
  return {.plan = Plan::kFilteredWalk,
          .effort = {.k = k,
                     .ef = std::max(ef, k),
                     .capacity = CapacityFor(std::max(ef, k)),
                     .remember = true,
                     .from_starts = true,
                     .upper_ef = usual.upper_ef,
                     .upper_margin = usual.upper_margin,
                     .hole = census.hole},
          .cost = static_cast<uint64_t>(cost) + census.pending,
          .gleaning = Gleaning{.k = k,
                               .margin = kGleaningMargin * usual.margin,
                               .glance_margin = kGlanceMargin * usual.margin,
                               .glance_rank = usual.ef,
                               .error_share = usual.error_share,
                               .capacity = CapacityFor(usual.ef)}};
}

double ShareOf(const Census& census) {
  return static_cast<double>(census.matches) / census.vectors;
}

// Lets a filtered walk go as far as the matches around the query justify, or turns to the scan.
Route Limited(Route walk, const Route& scan, const Census& census) {
  const double budget = kMaxWastedShare * scan.cost;
  const double share = ShareOf(census);
  double allowed = std::max(budget, kMinWalkAllowance * walk.cost);
  if (!census.local_share) {
    const double most = census.level.measured ? kMaxMeasuredWalkShare : kMaxWalkShare;
    const double probes = census.level.measured ? 1 : 2;
    if (walk.cost >= most * scan.cost || budget < probes * kProbeCost + census.pending) return scan;
    // Otherwise the walk gets the budget whatever a probe would find.
    walk.probe = share < kSparseShare || allowed > budget;
    if (walk.probe) allowed = kProbeScores * kWalkScoreCost;
  } else if (*census.local_share < kMinLocalToGlobalShare * share) {
    // Where most points match, some are likely to lie just beyond the query's neighbourhood.
    if (share < kSparseShare || walk.cost + kProbeCost >= budget) return scan;
    allowed = budget;
  }
  walk.effort.max_scores = allowed / kWalkScoreCost;
  if (walk.gleaning) walk.gleaning->max_scores = walk.effort.max_scores;
  return walk;
}

}  // namespace

Route PlanSearch(const Census& census, const SearchOptions& options, uint32_t k) {
  if (options.exact) return {Plan::kExact, {}, static_cast<uint64_t>(census.matches * kExactCost)};
  const Route scan = {Plan::kScan, {}, ScanCost(census)};
  if (!options.ef && !census.level.measured) k = std::max(k, kMinWatchedMatches);
  if (!census.has_graph || census.matches <= k) return scan;
  if (census.level.scale > EffortLevel::kMaxScale) return scan;
  const double share = ShareOf(census);
  if (options.ef) return PlanWalk(census, options, k, share);
  if (census.vectors < census.graph_threshold) return scan;
  if (!census.filtered && census.graph_threshold == 0) return PlanWalk(census, options, k, share);
  if (census.level.cost > scan.cost) return scan;
  if (!census.filtered) {
    const Route walk = PlanWalk(census, options, k, share);
    return walk.cost < scan.cost ? walk : scan;
  }
  const double near_share = std::max(share, census.local_share.value_or(0) / 2);
  const Route walk = !options.max_distance && Gleans(census, k)
                         ? PlanGleaning(census, k, near_share)
                         : PlanWalk(census, options, k, near_share);
  return Limited(walk, scan, census);
}

bool Gleans(const Census& census, uint32_t k) {
  const double share = ShareOf(census);
  return k >= kMinWatchedMatches && share < kSparseShare && k >= kMinGleanedNodes * share;
}

bool MayWalk(Census census, uint32_t k) {
  census.level = {EffortLevel::kMinScale, /*measured=*/true};
  return PlanSearch(census, {}, k).plan != Plan::kScan;
}

double CostOf(const Census& census, const Diagnostics& diagnostics) {
  const double scores = diagnostics.code_distance_count + diagnostics.exact_distance_count;
  if (diagnostics.plan != Plan::kWalkThenScan) return kWalkScoreCost * scores;
  return kWalkScoreCost * std::max(0.0, scores - census.matches) + ScanCost(census);
}

bool ScanIsAffordable(const Census& census, uint64_t scored) {
  const double most = census.level.measured ? kMaxScanToMeasuredWalkCost : kMaxScanToWalkCost;
  return ScanCost(census) <= most * kWalkScoreCost * scored;
}

}  // namespace sixhop
