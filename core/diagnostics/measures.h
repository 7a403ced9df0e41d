// The requests and results of the calls that measure a collection.
// proto/sixhop/v1/diagnostics.proto describes each field.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sixhop {

// docs/hardness.md lists these limits.
inline constexpr uint32_t kMaxMeasuredK = 1'000;
inline constexpr uint32_t kMaxRecallQueries = 10'000;
inline constexpr uint32_t kMaxRecallEfforts = 32;
// With the longest ids, their measures fill 3.3 MB.
inline constexpr uint32_t kMaxHardnessQueries = 5'000;
inline constexpr uint32_t kMaxGeneratedQueries = 64;
inline constexpr double kMinTolerance = 0.0001;
inline constexpr double kMaxTolerance = 0.5;
inline constexpr uint32_t kMaxPictureNodes = 10'000;
inline constexpr size_t kMaxPictureLinks = 100'000;
inline constexpr size_t kMaxRouteSteps = 1'000;

inline constexpr uint32_t kDefaultSampleSize = 200;
inline constexpr float kDefaultHardnessRecall = 0.9F;

// The queries of a measurement, and what they ask for.
struct QuerySet {
  std::span<const float> vectors;  // Empty for a sample.
  std::optional<uint32_t> sample_size;
  uint64_t seed = 0;
  uint32_t k = 10;
  std::string_view filter;
};

struct RecallRequest {
  QuerySet queries;
  std::span<const float> target_recalls;
  std::span<const uint32_t> efs;
};

struct RecallMeasurement {
  std::optional<float> target_recall;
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

struct HardnessRequest {
  QuerySet queries;
  float recall = kDefaultHardnessRecall;
};

struct EmpiricalHardness {
  double share = 0;
  uint32_t ef = 0;
  uint64_t sketch_distance_count = 0;
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
};

struct QueryHardness {
  std::string id;
  std::optional<double> relative_contrast;
  std::optional<double> local_intrinsic_dimension;
  std::optional<double> expansion;
  std::optional<EmpiricalHardness> empirical;
  std::optional<EmpiricalHardness> empirical_with_lsh;
  uint64_t search_distance_count = 0;
  double search_recall = 0;
};

struct HardnessResult {
  std::vector<QueryHardness> queries;
  uint64_t vector_count = 0;
  uint64_t match_count = 0;
};

struct WorkloadRequest {
  enum class Measure { kRelativeContrast, kEmpiricalHardness };

  uint32_t count = 1;
  Measure measure = Measure::kRelativeContrast;
  double target = 0;
  uint32_t k = 10;
  float recall = kDefaultHardnessRecall;
  std::optional<double> tolerance;
  uint64_t seed = 0;
  uint32_t offset = 0;
};

struct GeneratedQuery {
  std::vector<float> vector;
  bool reached = false;
  QueryHardness hardness;
  std::vector<std::string> neighbor_ids;
  std::vector<float> neighbor_distances;
};

struct GraphRequest {
  uint64_t seed = 0;
  uint32_t picture_nodes = 0;
  // The route's query: at most one of them.
  std::optional<std::span<const float>> vector;
  std::optional<std::string_view> id;
};

struct SmallWorld {
  double clustering = 0;
  double mean_path_length = 0;
};

struct GraphLayer {
  uint64_t node_count = 0;
  uint64_t link_count = 0;
  uint32_t min_degree = 0;
  uint32_t max_degree = 0;
  uint32_t max_in_degree = 0;
  uint64_t unreachable_count = 0;
  SmallWorld measured;
  SmallWorld random;
};

struct GraphPicture {
  struct Point {
    float x = 0;
    float y = 0;
  };
  struct Layer {
    uint32_t layer = 0;
    std::vector<Point> nodes;
    std::vector<uint32_t> links;
  };
  struct Step {
    uint32_t layer = 0;
    std::string id;
    float distance = 0;
    Point point;
  };

  std::vector<Layer> layers;
  std::vector<Step> route;
  std::optional<Point> query;
};

struct GraphDescription {
  std::vector<GraphLayer> layers;
  uint64_t vector_count = 0;
  uint64_t pending_count = 0;
  uint64_t copy_count = 0;
  std::optional<GraphPicture> picture;
};

}  // namespace sixhop
