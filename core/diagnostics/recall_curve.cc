#include "core/diagnostics/recall_curve.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/diagnostics/audit.h"

namespace sixhop {
namespace {

constexpr float kUsualTargets[] = {0.9F, 0.95F, 0.98F, 0.99F};
// The default pools double until one has this recall, or passes this size.
constexpr double kLastPoolRecall = 0.999;
constexpr uint32_t kMaxDefaultEf = 4'096;
// Otherwise the first effort alone would pay for cold caches and new scratch space.
constexpr size_t kMaxWarmUpQueries = 200;
constexpr int kMaxTimings = 2;

// The value that this share of them does not exceed.
double Percentile(const std::vector<double>& sorted, double share) {
  return sorted[static_cast<size_t>(std::ceil(share * sorted.size())) - 1];
}

// How often the scheduler has taken this thread off its core.
int64_t Preemptions() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

absl::StatusOr<RecallMeasurement> MeasureAt(const Workbench& bench,
                                            std::span<const AnsweredQuery> queries,
                                            const SearchOptions& options) {
  RecallMeasurement measured = {.target_recall = options.target_recall, .ef = options.ef};
  std::vector<double> recalls;
  std::vector<double> seconds;
  for (const AnsweredQuery& query : queries) {
    SIXHOP_RETURN_IF_ERROR(bench.cancellation.Check());
    Diagnostics diagnostics;
    std::span<const Neighbour> found;
    seconds.push_back(kInfinity);
    // On a busy server, one wait for a core would outweigh hundreds of searches in the mean.
    for (int timing = 0; timing < kMaxTimings; ++timing) {
      const int64_t preemptions = Preemptions();
      const Clock::time_point start = Clock::now();
      SIXHOP_ASSIGN_OR_RETURN(found, bench.search(query.vector, options, query.own, diagnostics));
      seconds.back() =
          std::min(seconds.back(), std::chrono::duration<double>(Clock::now() - start).count());
      if (Preemptions() == preemptions) break;
    }
    recalls.push_back(RecallOf(found, query.nearest));
    measured.mean_seconds += seconds.back();
    measured.mean_recall += recalls.back();
    measured.mean_distance_count += diagnostics.distance_count();
    measured.mean_exact_distance_count += diagnostics.exact_distance_count;
    const bool walked = diagnostics.plan == Plan::kWalk || diagnostics.plan == Plan::kFilteredWalk;
    measured.scan_share += walked ? 0 : 1;
  }
  for (double* sum : {&measured.mean_seconds, &measured.mean_recall, &measured.mean_distance_count,
                      &measured.mean_exact_distance_count, &measured.scan_share}) {
    *sum /= queries.size();
  }
  std::ranges::sort(recalls);
  std::ranges::sort(seconds);
  measured.p10_recall = Percentile(recalls, 0.1);
  measured.p1_recall = Percentile(recalls, 0.01);
  measured.min_recall = recalls.front();
  measured.p50_seconds = Percentile(seconds, 0.5);
  measured.p99_seconds = Percentile(seconds, 0.99);
  return measured;
}

}  // namespace

absl::StatusOr<RecallResult> MeasureRecallCurve(const Workbench& bench,
                                                const RecallRequest& request,
                                                float collection_target) {
  const uint32_t k = request.queries.k;
  const bool by_default = request.target_recalls.empty() && request.efs.empty();
  std::vector<SearchOptions> efforts;
  for (const float target : request.target_recalls) efforts.emplace_back().target_recall = target;
  for (const uint32_t ef : request.efs) efforts.emplace_back().ef = ef;
  if (by_default) {
    std::set<float> targets(std::begin(kUsualTargets), std::end(kUsualTargets));
    targets.insert(collection_target);
    for (const float target : targets) efforts.emplace_back().target_recall = target;
    for (uint32_t ef = k; ef <= kMaxDefaultEf && bench.space.census.has_graph; ef *= 2) {
      efforts.emplace_back().ef = ef;
    }
  }
  for (SearchOptions& options : efforts) options.k = k;

  SIXHOP_ASSIGN_OR_RETURN(const std::vector<AnsweredQuery> queries,
                          AnswerQueries(bench, request.queries, k));
  const auto warm_up = std::span(queries).last(std::min(queries.size(), kMaxWarmUpQueries));
  SIXHOP_RETURN_IF_ERROR(MeasureAt(bench, warm_up, efforts.front()).status());
  RecallResult result = {.query_count = static_cast<uint32_t>(queries.size()),
                         .vector_count = bench.space.census.vectors,
                         .match_count = bench.space.census.matches};
  for (const SearchOptions& options : efforts) {
    SIXHOP_ASSIGN_OR_RETURN(const RecallMeasurement measured, MeasureAt(bench, queries, options));
    result.measurements.push_back(measured);
    if (by_default && options.ef && measured.mean_recall >= kLastPoolRecall) break;
  }
  return result;
}

}  // namespace sixhop
