#include "core/diagnostics/hardness.h"

#include <algorithm>
#include <cmath>

#include "core/diagnostics/audit.h"
#include "core/diagnostics/contrast.h"
#include "core/diagnostics/hole.h"
#include "core/diagnostics/mean_distances.h"

namespace sixhop {
namespace {

// A larger pool takes longer than any scan that it could save.
constexpr uint32_t kMaxWalkEf = 16'384;
constexpr uint32_t kEfResolution = 16;
// So many queries in doubles stay in a core's cache while the stored vectors pass.
constexpr size_t kQueriesPerPass = 16;

// A call's walks meet few of a large graph's nodes.
EdgeSketches SketchOnDemand(const SearchSpace& space) {
  const Graph& graph = space.graph;
  const size_t limit = std::min(graph.size(), space.vectors.size());
  return EdgeSketches::OnDemand(space.vectors, size_t{2} * graph.m(), [&graph, limit](Slot node) {
    std::vector<Slot> neighbours;
    graph.links(node, 0).ForEach([&](Link link) {
      if (link.target() < limit) neighbours.push_back(link.target());
    });
    return neighbours;
  });
}

}  // namespace

QueryHardness GeometryOf(Metric metric, const AnsweredQuery& query, uint32_t k,
                         double mean_distance) {
  if (query.nearest.size() < k) return {};
  return {.relative_contrast = RelativeContrast(metric, mean_distance, query.truth(k)),
          .local_intrinsic_dimension = LocalIntrinsicDimension(metric, query.truth(k)),
          .expansion = Expansion(metric, query.nearest, k)};
}

absl::StatusOr<EmpiricalHardness> FindEmpiricalHardness(const Workbench& bench,
                                                        const AnsweredQuery& query, uint32_t k,
                                                        float recall,
                                                        const EdgeSketches* sketches) {
  thread_local Searcher searcher;
  SearchSpace space = bench.space;
  space.edge_sketches = sketches;
  space.matches.excluded = query.own;
  const Hole hole = HoleAt(space, query.own, k);
  space.census.hole = &hole;
  space.census.matches -= static_cast<uint64_t>(query.own != kNoSlot);

  std::optional<EmpiricalHardness> cheapest;
  bool as_dear_as_a_scan = false;
  // Whether a search with this pool has the recall.
  const auto attempt = [&](uint32_t ef) -> absl::StatusOr<bool> {
    SIXHOP_RETURN_IF_ERROR(bench.cancellation.Check());
    Diagnostics work;
    SIXHOP_ASSIGN_OR_RETURN(
        const std::span<const Neighbour> found,
        searcher.Search(space, query.vector, k, {.k = k, .ef = ef}, bench.cancellation, work));
    const uint64_t count = work.code_distance_count + work.exact_distance_count;
    as_dear_as_a_scan = count >= space.census.matches;
    // In floats, nine hits in ten are exactly 0.9.
    const bool enough =
        work.plan == Plan::kScan || static_cast<float>(RecallOf(found, query.truth(k))) >= recall;
    const double share = static_cast<double>(count) / space.census.vectors;
    if (enough && (!cheapest || share < cheapest->share)) {
      cheapest = {share, work.plan == Plan::kScan ? 0 : ef, work.sketch_distance_count,
                  work.code_distance_count, work.exact_distance_count};
    }
    return enough;
  };

  uint32_t too_small = k - 1;
  for (uint32_t ef = k; ef <= kMaxWalkEf && !as_dear_as_a_scan; ef *= 2) {
    SIXHOP_ASSIGN_OR_RETURN(const bool enough, attempt(ef));
    if (!enough) {
      too_small = ef;
      continue;
    }
    while (ef - too_small > std::max(1U, ef / kEfResolution)) {
      const uint32_t middle = (too_small + ef) / 2;
      SIXHOP_ASSIGN_OR_RETURN(const bool also, attempt(middle));
      (also ? ef : too_small) = middle;
    }
    break;
  }
  if (!cheapest || cheapest->share * space.census.vectors > space.census.matches) {
    space.census.has_graph = false;
    SIXHOP_RETURN_IF_ERROR(attempt(k).status());
  }
  return cheapest.value_or(EmpiricalHardness());
}

absl::StatusOr<HardnessResult> MeasureQueries(const Workbench& bench,
                                              const HardnessRequest& request) {
  const SearchSpace& space = bench.space;
  const uint32_t k = request.queries.k;
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<AnsweredQuery> queries,
                          AnswerQueries(bench, request.queries, 2 * k));
  std::optional<EdgeSketches> temporary;
  const bool has_own = space.edge_sketches != nullptr && space.edge_sketches->Fit(space.vectors);
  if (!has_own && space.census.has_graph) temporary = SketchOnDemand(space);
  const EdgeSketches* sketches = temporary ? &*temporary : space.edge_sketches;
  SIXHOP_ASSIGN_OR_RETURN(const MeanDistances means, MeanDistances::Prepare(bench));

  HardnessResult result = {std::vector<QueryHardness>(queries.size()), space.census.vectors,
                           space.census.matches};
  const auto measure = [&](size_t i, double mean_distance) -> absl::Status {
    const AnsweredQuery& query = queries[i];
    const bool stored = query.own != kNoSlot;
    const double others = std::max(1.0, space.census.matches - (stored ? 1.0 : 0.0));
    QueryHardness& out = result.queries[i];
    out = GeometryOf(bench.metric(), query, k, mean_distance * space.census.matches / others);
    if (stored) out.id = space.points.id(query.own);
    SIXHOP_ASSIGN_OR_RETURN(out.empirical, FindEmpiricalHardness(bench, query, k, request.recall));
    SIXHOP_ASSIGN_OR_RETURN(out.empirical_with_lsh,
                            FindEmpiricalHardness(bench, query, k, request.recall, sketches));
    Diagnostics work;
    SIXHOP_ASSIGN_OR_RETURN(const std::span<const Neighbour> found,
                            bench.search(query.vector, {.k = k}, query.own, work));
    out.search_distance_count = work.distance_count();
    out.search_recall = RecallOf(found, query.truth(k));
    return absl::OkStatus();
  };
  const size_t passes = (queries.size() + kQueriesPerPass - 1) / kQueriesPerPass;
  SIXHOP_RETURN_IF_ERROR(bench.ForEach(passes, [&](size_t pass) -> absl::Status {
    const size_t begin = pass * kQueriesPerPass;
    std::vector<double> mean(std::min(kQueriesPerPass, queries.size() - begin));
    if (bench.metric() != Metric::kDot) {
      std::vector<float> vectors;
      for (const AnsweredQuery& query : std::span(queries).subspan(begin, mean.size())) {
        vectors.insert(vectors.end(), query.vector.begin(), query.vector.end());
      }
      SIXHOP_ASSIGN_OR_RETURN(mean, means.Of(vectors));
    }
    for (size_t i = 0; i < mean.size(); ++i) SIXHOP_RETURN_IF_ERROR(measure(begin + i, mean[i]));
    return absl::OkStatus();
  }));
  return result;
}

}  // namespace sixhop
