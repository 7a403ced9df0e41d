#include "core/search/join.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/search/join_graph.h"
#include "core/search/join_hash.h"
#include "core/search/join_output.h"
#include "core/search/join_scan.h"

namespace sixhop {
namespace {

// Planning takes about this long, so a smaller join is scanned at once.
constexpr double kPlanningNanoseconds = 5e6;
// The scan measures the pairs up to about this many radii apart.
constexpr double kScanReach = 1.15;

struct JoinPlan {
  JoinRoute route = JoinRoute::kScan;
  double radius = 0;
  BandPlan bands;
  GraphPlan graph;
};

absl::StatusOr<JoinPlan> PlanJoin(JoinRun& run, const JoinOptions& options) {
  const JoinShape& shape = run.items.shape();
  const Codebook& codebook = run.items.codebook();
  JoinPlan plan;
  if (shape.pairs() == 0 || options.route == JoinRoute::kScan) return plan;
  const bool small = ScanNanoseconds(codebook, shape.pairs(), 0) < kPlanningNanoseconds;
  if (!options.route && (small || options.target_recall == 1)) return plan;

  double cost = kInfinity;
  if (options.route != JoinRoute::kGraph) {
    plan.radius = JoinRadius(run.items, options.max_distance);
    SIXHOP_ASSIGN_OR_RETURN(const PairHistogram histogram, SamplePairs(run, plan.radius));
    if (!options.route) {
      cost = ScanNanoseconds(codebook, shape.pairs(), histogram.PairsWithin(kScanReach));
    }
    const std::optional<BandPlan> bands = PlanBands(
        {histogram, shape.size, codebook.dimension(), options.target_recall, options.groups});
    if (bands && bands->nanoseconds() < cost) {
      plan.route = JoinRoute::kHash;
      plan.bands = *bands;
      cost = bands->nanoseconds();
    }
  }
  if (options.route != JoinRoute::kHash) {
    SIXHOP_ASSIGN_OR_RETURN(const std::optional<GraphPlan> graph,
                            PlanGraphJoin(run, options.target_recall, cost));
    if (graph) {
      plan.route = JoinRoute::kGraph;
      plan.graph = *graph;
    }
  }
  if (options.route && options.route != plan.route) {
    return absl::FailedPreconditionError(absl::StrCat(
        "route: ",
        options.route == JoinRoute::kGraph && !run.items.right().census.has_graph
            ? "the collection has no graph"
            : absl::StrCat("it cannot reach a target_recall of ", options.target_recall),
        "; leave the route unset"));
  }
  return plan;
}

}  // namespace

size_t JoinMemoryBytes(const SearchSpace& first, const SearchSpace& second, size_t threads) {
  size_t items = size_t{first.census.matches} + second.census.matches;
  if (&first.points == &second.points) {
    Bitset either = *first.matches.slots;
    either.Subtract(*second.matches.slots);
    items = either.Count() + second.census.matches;
  }
  // Each item has a slot and a group.
  return items * (sizeof(Slot) + sizeof(uint32_t)) + HashingBytes(items, threads);
}

absl::Status Join(const SearchSpace& first, const SearchSpace& second, const JoinOptions& options,
                  ThreadPool& threads, const JoinSink& sink, const Cancellation& cancellation) {
  const Clock::time_point start = Clock::now();
  // The left side supplies the queries of a scan or a walk, so it should be the smaller.
  const bool swapped = first.census.matches > second.census.matches;
  SIXHOP_ASSIGN_OR_RETURN(
      const JoinItems items,
      JoinItems::Collect(swapped ? second : first, swapped ? first : second, cancellation));
  Components groups(options.groups ? items.shape().size : 0);
  JoinRun run = {items, options.max_distance, options.groups ? &groups : nullptr, threads,
                 cancellation};
  JoinOutput output(run, options, swapped, sink, start);
  run.deliver = [&](std::span<const ItemPair> pairs) { return output.AddPairs(pairs); };

  SIXHOP_ASSIGN_OR_RETURN(const JoinPlan plan, PlanJoin(run, options));
  output.progress().route = plan.route;
  if (plan.route == JoinRoute::kHash) {
    output.progress().bands = plan.bands.bands;
    output.progress().band_bits = plan.bands.band_digits * simd::kDigitBits;
  }
  SIXHOP_RETURN_IF_ERROR(output.Send());
  if (!options.groups) SIXHOP_RETURN_IF_ERROR(output.AddCopies());
  switch (plan.route) {
    case JoinRoute::kHash:
      SIXHOP_RETURN_IF_ERROR(JoinByHashing(run, plan.radius, plan.bands));
      break;
    case JoinRoute::kGraph:
      SIXHOP_RETURN_IF_ERROR(JoinByGraph(run, plan.graph));
      break;
    case JoinRoute::kScan:
      SIXHOP_RETURN_IF_ERROR(JoinByScanning(run));
      break;
  }
  if (options.groups) SIXHOP_RETURN_IF_ERROR(output.AddGroups());
  return output.Send(/*last=*/true);
}

}  // namespace sixhop
