#include "core/engine/measure_calls.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/invalid.h"
#include "core/diagnostics/graph_picture.h"
#include "core/diagnostics/hardness.h"
#include "core/diagnostics/recall_curve.h"
#include "core/diagnostics/small_world.h"
#include "core/diagnostics/workload.h"
#include "core/engine/search_call.h"
#include "core/engine/shard.h"
#include "core/model/validate.h"

namespace sixhop {
namespace {

// What a reply spends on a neighbour beside its id, and on a query beside its vector and its ids.
constexpr size_t kNeighbourFramingBytes = 8;
constexpr size_t kQueryFramingBytes = 256;
constexpr std::chrono::seconds kMaxCalibrationWait{15};

Metric MetricOf(const Collection& collection) { return collection.shard().initial_config().metric; }

// Takes the newest state, and hands it to `work`.
template <class Result, class Work>
absl::StatusOr<Result> OnWorkbench(const Collection& collection, const SearchOptions& options,
                                   const Cancellation& cancellation, Work work) {
  Shard& shard = collection.shard();
  SearchCall call(options, cancellation);
  SIXHOP_RETURN_IF_ERROR(call.Begin(shard));
  const Workbench bench = {call.space(), shard.threads(), cancellation,
                           std::bind_front(&SearchCall::Nearest, &call)};
  absl::StatusOr<Result> result = work(bench);
  SIXHOP_RETURN_IF_ERROR(bench.space.vectors.status());
  return result;
}

// The first search with a new k or filter runs at a cautious effort, and asks for calibration. A
// measurement should show what searches do afterwards. The call itself reports any failure.
void AwaitCalibration(Shard& shard, const SearchOptions& options,
                      const Cancellation& cancellation) {
  if (!shard.WaitReady(cancellation).ok() || !shard.Describe().indexed) return;
  if (!SearchCall(options, cancellation).Begin(shard).ok()) return;
  const Clock::time_point deadline = Clock::now() + kMaxCalibrationWait;
  const Cancellation impatient([&] {
    return Clock::now() < deadline ? cancellation.Check() : absl::DeadlineExceededError("");
  });
  shard.WaitIndexed(impatient).IgnoreError();
}

template <class Result, class Work>
absl::StatusOr<Result> OnQueries(const Collection& collection, const QuerySet& queries,
                                 uint32_t max_queries, const Cancellation& cancellation,
                                 Work work) {
  SIXHOP_RETURN_IF_ERROR(ValidateRange("k", queries.k, 1, kMaxMeasuredK));
  if (queries.sample_size && !queries.vectors.empty()) {
    return Invalid("sample_size is set together with vectors; use one of them");
  }
  SIXHOP_RETURN_IF_ERROR(ValidateRange("sample_size", queries.sample_size.value_or(1), 1,
                                       std::min<size_t>(max_queries, kMaxBatchHits / queries.k)));
  if (const size_t count = queries.vectors.size() / collection.dimension(); count > max_queries) {
    return Invalid("vectors holds ", count, " queries; send at most ", max_queries, " a call");
  }
  SIXHOP_RETURN_IF_ERROR(
      ValidateQueries(queries.vectors, queries.k, collection.dimension(), MetricOf(collection)));
  const auto unless_empty = [&](const Workbench& bench) -> absl::StatusOr<Result> {
    if (bench.space.census.matches > 0) return work(bench);
    return absl::FailedPreconditionError(absl::StrCat(bench.space.census.vectors == 0
                                                          ? "the collection holds no vector"
                                                          : "no vector passes the filter",
                                                      ", so there is nothing to measure"));
  };
  const SearchOptions options = {.k = queries.k, .filter = queries.filter};
  AwaitCalibration(collection.shard(), options, cancellation);
  return OnWorkbench<Result>(collection, options, cancellation, unless_empty);
}

absl::Status ValidateWorkload(const WorkloadRequest& request) {
  SIXHOP_RETURN_IF_ERROR(ValidateRange("count", request.count, 1, UINT32_MAX));
  SIXHOP_RETURN_IF_ERROR(ValidateRange("k", request.k, 1, kMaxMeasuredK));
  SIXHOP_RETURN_IF_ERROR(ValidateRecall("recall", request.recall));
  if (const double tolerance = request.tolerance.value_or(kMinTolerance);
      !(tolerance >= kMinTolerance && tolerance <= kMaxTolerance)) {
    return Invalid("tolerance is ", tolerance, "; use ", kMinTolerance, " to ", kMaxTolerance);
  }
  if (request.measure == WorkloadRequest::Measure::kRelativeContrast) {
    if (request.target > 1 && std::isfinite(request.target)) return absl::OkStatus();
    return Invalid("relative_contrast is ", request.target, "; use a number above 1");
  }
  if (request.target > 0 && request.target < 1) return absl::OkStatus();
  return Invalid("empirical_hardness is ", request.target, "; use a share above 0 and below 1");
}

absl::Status CheckCanGenerate(const Workbench& bench, const WorkloadRequest& request) {
  const Census& census = bench.space.census;
  if (bench.metric() == Metric::kDot) {
    return absl::FailedPreconditionError(
        "the collection's metric is dot, under which contrast is undefined; use cosine or l2");
  }
  if (census.vectors < uint64_t{2} * request.k) {
    return absl::FailedPreconditionError(absl::StrCat("k ", request.k, " needs ", 2 * request.k,
                                                      " vectors, but the collection holds ",
                                                      census.vectors, "; lower k"));
  }
  if (request.measure == WorkloadRequest::Measure::kEmpiricalHardness && !census.has_graph) {
    return absl::FailedPreconditionError(
        "the collection has no graph, so every query takes a scan; wait until it is indexed, or "
        "lower its graph_threshold");
  }
  return absl::OkStatus();
}

// Empty if the request asks for no route.
absl::StatusOr<std::vector<float>> RouteQuery(const Collection& collection,
                                              const GraphRequest& request,
                                              const Cancellation& cancellation) {
  if (!request.vector && !request.id) return std::vector<float>();
  if (request.picture_nodes == 0) return Invalid("a route needs a picture; set picture_nodes");
  if (request.vector) {
    SIXHOP_RETURN_IF_ERROR(
        ValidateVector(*request.vector, collection.dimension(), MetricOf(collection)));
    return std::vector<float>(request.vector->begin(), request.vector->end());
  }
  const SearchOptions options = {.exact = true};
  SearchCall call(options, cancellation);
  SIXHOP_RETURN_IF_ERROR(call.Begin(collection.shard(), &*request.id));
  const std::span<const float> vector = call.stored_vector();
  SIXHOP_RETURN_IF_ERROR(call.space().vectors.status());
  return std::vector<float>(vector.begin(), vector.end());
}

}  // namespace

absl::StatusOr<RecallResult> MeasureRecall(const Collection& collection,
                                           const RecallRequest& request,
                                           const Cancellation& cancellation) {
  if (const size_t efforts = request.target_recalls.size() + request.efs.size();
      efforts > kMaxRecallEfforts) {
    return Invalid("target_recalls and efs hold ", efforts, " efforts; use at most ",
                   kMaxRecallEfforts);
  }
  for (const float target : request.target_recalls) {
    SIXHOP_RETURN_IF_ERROR(ValidateRecall("target_recall", target));
  }
  for (const uint32_t ef : request.efs) SIXHOP_RETURN_IF_ERROR(ValidateRange("ef", ef, 1, kMaxEf));
  return OnQueries<RecallResult>(
      collection, request.queries, kMaxRecallQueries, cancellation, [&](const Workbench& bench) {
        const float target = collection.shard().memory().view()->options.target_recall;
        return MeasureRecallCurve(bench, request, target);
      });
}

absl::StatusOr<HardnessResult> MeasureHardness(const Collection& collection,
                                               const HardnessRequest& request,
                                               const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(ValidateRecall("recall", request.recall));
  return OnQueries<HardnessResult>(
      collection, request.queries, kMaxHardnessQueries, cancellation,
      [&](const Workbench& bench) -> absl::StatusOr<HardnessResult> {
        const SearchSpace& space = bench.space;
        const EdgeSketches sketches(space.vectors.shared_codebook(), size_t{2} * space.graph.m());
        SpareMemory::Claim claim;
        if (space.edge_sketches == nullptr) {
          SIXHOP_ASSIGN_OR_RETURN(claim, collection.shard().spare_memory().ClaimFor(
                                             "measuring with the prefilter",
                                             space.graph.size() * sketches.row_bytes()));
        }
        return MeasureQueries(bench, request);
      });
}

absl::StatusOr<std::vector<GeneratedQuery>> GenerateQueries(const Collection& collection,
                                                            WorkloadRequest request,
                                                            size_t max_bytes,
                                                            const Cancellation& cancellation) {
  using Queries = std::vector<GeneratedQuery>;
  SIXHOP_RETURN_IF_ERROR(ValidateWorkload(request));
  const size_t query_bytes = collection.dimension() * sizeof(float) + kQueryFramingBytes +
                             (request.k + 1) * (kMaxIdBytes + kNeighbourFramingBytes);
  request.count =
      std::clamp<size_t>(max_bytes / query_bytes, 1, std::min(request.count, kMaxGeneratedQueries));
  return OnWorkbench<Queries>(collection, {.exact = true}, cancellation,
                              [&](const Workbench& bench) -> absl::StatusOr<Queries> {
                                SIXHOP_RETURN_IF_ERROR(CheckCanGenerate(bench, request));
                                return GenerateWorkload(bench, request);
                              });
}

absl::StatusOr<GraphDescription> DescribeGraph(const Collection& collection,
                                               const GraphRequest& request,
                                               const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(
      ValidateRange("picture_nodes", request.picture_nodes, 0, kMaxPictureNodes));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<float> query,
                          RouteQuery(collection, request, cancellation));
  const auto describe = [&](const Workbench& bench) -> absl::StatusOr<GraphDescription> {
    const SearchSpace& space = bench.space;
    GraphDescription out = {.vector_count = space.census.vectors,
                            .pending_count = space.census.vectors};
    if (!space.census.has_graph) return out;
    const GraphNodes found = FindNodes(space);
    out.pending_count = found.pending_count;
    out.copy_count = found.copy_count;
    const Slot entry = space.graph.entry();
    for (int layer = 0; layer <= space.graph.level(entry); ++layer) {
      SIXHOP_ASSIGN_OR_RETURN(out.layers.emplace_back(),
                              MeasureLayer(CopyLayer(space.graph, found.nodes, layer), entry,
                                           request.seed, bench.threads, cancellation));
    }
    if (request.picture_nodes > 0) {
      out.picture = DrawGraph(bench, found.nodes, request.picture_nodes, query);
    }
    return out;
  };
  return OnWorkbench<GraphDescription>(collection, {.exact = true}, cancellation, describe);
}

}  // namespace sixhop
