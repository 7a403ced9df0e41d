// The values that a Client takes and returns. proto/sixhop/v1 gives each field's full meaning.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sixhop::client {

enum class Metric { kCosine, kL2, kDot };

enum class Memory { kResident, kCompact };

// An option that is not set takes its default, or keeps its value. In a reply all are set.
struct CollectionOptions {
  std::optional<uint32_t> m;
  std::optional<uint32_t> ef_construction;
  std::optional<uint64_t> graph_threshold;
  std::optional<float> target_recall;
  std::optional<bool> lsh;
  std::optional<Memory> memory;
  // One server takes only 1 for these.
  std::optional<uint32_t> shards;
  std::optional<uint32_t> replicas;

  bool operator==(const CollectionOptions&) const = default;
};

struct Histogram {
  std::vector<double> upper_bounds;  // Each belongs to its bucket.
  std::vector<uint64_t> counts;      // One more than the bounds.
  double sum = 0;
};

// A collection's searches since the server started.
struct SearchStatistics {
  std::map<std::string, uint64_t> plan_counts;  // By Diagnostics::plan.
  Histogram distance_counts;
  Histogram relative_contrast;
  uint64_t audited_count = 0;
  std::optional<double> measured_recall;  // Of the latest audited searches.
  std::optional<double> audited_target_recall;
};

enum class CollectionState { kLoading, kReady, kFailed };

struct CollectionInfo {
  std::string name;
  uint32_t dimension = 0;
  Metric metric = Metric::kCosine;
  CollectionOptions options;
  std::vector<std::string> aliases;
  CollectionState state = CollectionState::kLoading;
  std::string error;  // Why the state is kFailed.
  uint64_t point_count = 0;
  uint64_t vector_count = 0;
  uint64_t pending_count = 0;
  bool indexed = false;
  uint64_t memory_bytes = 0;
  std::vector<std::string> indexed_fields;
  std::string simd_target;
  SearchStatistics searches;
};

struct AliasChange {
  std::string alias;
  std::string collection;  // Empty removes the alias.
};

// A point to write. It borrows its parts for the length of the call.
struct PointView {
  std::string_view id;
  std::span<const float> vector;  // Empty for none.
  std::string_view payload;       // A JSON object, or empty for none.
};

// A point that was read.
struct Point {
  std::string id;
  std::vector<float> vector;
  std::string payload;
};

enum class UpsertMode { kUpsert, kInsertOnly, kSkipExisting, kUpdateOnly };

// A cluster refuses an insert-only or update-only write, or a batch of several, that reaches
// several shards, unless kPerShard accepts that some apply their part while another refuses.
enum class Atomicity { kWhole, kPerShard };

// Ids, a JSON filter or all, never two of them. With none of them it selects nothing.
struct Selector {
  std::vector<std::string> ids;
  std::string filter;
  bool all = false;
};

struct UpsertOperation {
  std::vector<PointView> points;
  UpsertMode mode = UpsertMode::kUpsert;
};

struct UpdatePayloadOperation {
  Selector selector;
  std::string patch;  // A JSON merge patch (RFC 7396).
};

struct DeleteOperation {
  Selector selector;
};

using Operation = std::variant<UpsertOperation, UpdatePayloadOperation, DeleteOperation>;

struct ReadOptions {
  bool with_vectors = false;
  bool with_payload = true;
};

struct ScrollOptions {
  std::string filter;             // JSON. Empty for every point.
  std::string after;              // Starts behind this id.
  std::optional<uint64_t> limit;  // The most points in all.
  bool with_vectors = false;
  bool with_payload = true;
};

struct SearchOptions {
  uint32_t k = 10;
  std::string filter;  // JSON. Empty for every point.
  std::optional<float> max_distance;
  // At most one of these three. With none, the collection's target holds.
  std::optional<float> target_recall;
  std::optional<uint32_t> ef;  // A walk with this fixed pool.
  bool exact = false;
  bool with_payload = true;
  bool with_vectors = false;
  bool diagnostics = false;
  bool allow_partial = false;  // In a cluster, leaves out the shards that are down.
};

struct Hit {
  std::string id;
  float distance = 0;
  std::string payload;
  std::vector<float> vector;
};

struct Diagnostics {
  std::string plan;  // "exact", "scan", "walk", "filtered_walk" or "walk_then_scan".
  uint64_t distance_count = 0;
  uint64_t sketch_distance_count = 0;
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
  double distance_share = 0;
  std::vector<uint32_t> hops;  // By layer, the base first.
  uint64_t match_count = 0;
  uint64_t vector_count = 0;
  double seconds = 0;
  // Absent where they are undefined.
  std::optional<double> relative_contrast;
  std::optional<double> local_intrinsic_dimension;
};

struct SearchResult {
  std::vector<Hit> hits;   // Ordered by (distance, id).
  bool truncated = false;  // More than k points lie within max_distance.
  std::optional<Diagnostics> diagnostics;
  std::vector<uint32_t> missing_shards;  // Those that allow_partial left out.
};

}  // namespace sixhop::client
