// Timed work on a collection in this process. A point's id is its row number in decimal.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "bench/driver/timing.h"
#include "core/engine/engine.h"

namespace sixhop::bench {

struct Points {
  std::span<const std::string> ids;
  Matrix vectors;
  std::span<const std::string> payloads;  // One a point, or none.
};

// Upserts the points in synced batches of `batch_points`, and waits until they are indexed.
// Returns the seconds taken.
double UpsertAndIndex(const Collection& collection, const Points& points, size_t batch_points);

struct SearchPass {
  Timing timing;
  std::vector<int32_t> rows;  // k a query, with -1 for a missing hit.
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
  std::map<Plan, size_t> plan_counts;
};

// Answers each query once, on the calling thread. `filters` holds one a query, or none.
SearchPass SearchEach(const Collection& collection, const Matrix& queries, SearchOptions options,
                      std::span<const std::string> filters);

// Answers all queries exactly, in one call. Only the rows and the seconds are filled in.
SearchPass SearchExactBatch(const Collection& collection, const Matrix& queries,
                            SearchOptions options);

struct Arrivals {
  Points points;
  size_t batch_points = 0;
  double points_per_second = 0;
};

struct IngestRun {
  Timing idle;
  Timing loaded;
  double write_seconds = 0;
  std::vector<uint64_t> pending_counts;  // Sampled at even steps during the writes.
};

// Searches without a pause on one thread: first for `idle_seconds`, then while the points arrive.
IngestRun SearchDuringIngest(const Engine& engine, const std::string& name, const Matrix& queries,
                             const SearchOptions& options, double idle_seconds,
                             const Arrivals& arrivals);

}  // namespace sixhop::bench
