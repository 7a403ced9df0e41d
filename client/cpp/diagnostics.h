// Measures a collection's searches, queries and graph. proto/sixhop/v1/diagnostics.proto gives each
// field's full meaning. These calls run for seconds or minutes, so mind the client's timeout.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace sixhop::client {

// The caller's vectors or, without any, a sample of stored points.
struct QuerySet {
  std::span<const float> vectors;  // One after the other.
  uint32_t dimension = 0;
  std::optional<uint32_t> sample_size;
  uint64_t seed = 0;
  uint32_t k = 10;
  std::string filter;
};

struct RecallMeasurement {
  std::optional<float> target_recall;  // Either this or ef is set.
  std::optional<uint32_t> ef;
  double mean_recall = 0;
  double p10_recall = 0;
  double p1_recall = 0;
  double min_recall = 0;
  double mean_seconds = 0;
  double p50_seconds = 0;
  double p99_seconds = 0;
  double mean_distance_count = 0;
  double mean_exact_distance_count = 0;
  double scan_share = 0;
};

struct RecallResult {
  std::vector<RecallMeasurement> measurements;
  uint32_t query_count = 0;
  uint64_t vector_count = 0;
  uint64_t match_count = 0;
};

// One request, of at most 10,000 queries. Without targets and pools, the server picks the efforts.
absl::StatusOr<RecallResult> MeasureRecall(const Client& client, std::string_view collection,
                                           const QuerySet& queries,
                                           std::span<const float> target_recalls = {},
                                           std::span<const uint32_t> efs = {});

struct EmpiricalHardness {
  double share = 0;
  uint32_t ef = 0;  // 0 for a scan.
  uint64_t sketch_distance_count = 0;
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
};

struct QueryHardness {
  std::string id;  // Empty for one of the caller's vectors.
  std::optional<double> relative_contrast;
  std::optional<double> local_intrinsic_dimension;
  std::optional<double> expansion;
  EmpiricalHardness empirical;
  EmpiricalHardness empirical_with_lsh;
  uint64_t search_distance_count = 0;
  double search_recall = 0;
};

inline constexpr float kDefaultHardnessRecall = 0.9F;

// One result a query. Takes any number of vectors, in several requests. `on_progress`, if set,
// hears how many are done.
absl::StatusOr<std::vector<QueryHardness>> MeasureHardness(
    const Client& client, std::string_view collection, const QuerySet& queries,
    float recall = kDefaultHardnessRecall,
    const std::function<void(size_t)>& on_progress = nullptr);

struct WorkloadOptions {
  uint32_t count = 1;
  // Set one of the two.
  std::optional<double> relative_contrast;
  std::optional<double> empirical_hardness;
  uint32_t k = 10;
  float recall = kDefaultHardnessRecall;
  std::optional<double> tolerance;
  uint64_t seed = 0;
  uint32_t offset = 0;  // The number of the first query.
};

struct GeneratedQuery {
  std::vector<float> vector;
  bool reached = false;  // If not, the query is only the nearest miss.
  QueryHardness hardness;
  std::vector<std::string> neighbor_ids;
  std::vector<float> neighbor_distances;
};

// Hands any number of queries to `on_query`, in order, and stops at its first failure.
absl::Status GenerateQueries(const Client& client, std::string_view collection,
                             const WorkloadOptions& options,
                             const std::function<absl::Status(GeneratedQuery)>& on_query);

struct GraphLayer {
  uint64_t node_count = 0;
  uint64_t link_count = 0;
  uint32_t min_degree = 0;
  uint32_t max_degree = 0;
  uint32_t max_in_degree = 0;
  uint64_t unreachable_count = 0;
  double clustering = 0;
  double random_clustering = 0;
  double mean_path_length = 0;
  double random_mean_path_length = 0;
};

struct PicturePoint {
  float x = 0;
  float y = 0;
};

struct PictureLayer {
  uint32_t layer = 0;
  std::vector<PicturePoint> nodes;
  std::vector<uint32_t> links;  // Pairs of indexes in `nodes`.
};

struct RouteStep {
  uint32_t layer = 0;
  std::string id;
  float distance = 0;
  PicturePoint point;
};

struct GraphOptions {
  uint64_t seed = 0;
  uint32_t picture_nodes = 0;
  // The query whose route the picture shows: at most one of them.
  std::span<const float> vector;
  std::string id;
};

struct GraphDescription {
  std::vector<GraphLayer> layers;  // The base first.
  uint64_t vector_count = 0;
  uint64_t pending_count = 0;
  uint64_t copy_count = 0;
  std::vector<PictureLayer> picture;  // The top first.
  std::vector<RouteStep> route;
  PicturePoint query;  // If there is a route.
};

absl::StatusOr<GraphDescription> DescribeGraph(const Client& client, std::string_view collection,
                                               const GraphOptions& options = {});

}  // namespace sixhop::client
