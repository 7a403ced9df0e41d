// Searches and their results. proto/sixhop/v1/search.proto describes each field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/model/read.h"

namespace sixhop {

struct SearchOptions {
  uint32_t k = 10;
  std::string_view filter;
  std::optional<float> max_distance;
  std::optional<uint32_t> ef;
  bool exact = false;
  bool diagnostics = false;
  Projection projection;
  std::optional<float> target_recall;  // Without it, ef or exact, the collection's target holds.
};

enum class Plan { kExact, kScan, kWalk, kFilteredWalk, kWalkThenScan };
inline constexpr size_t kPlanCount = 5;

// The plan and the counts are always filled in; the rest only on request.
struct Diagnostics {
  Plan plan = Plan::kExact;
  uint64_t sketch_distance_count = 0;
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
  uint64_t vector_count = 0;
  uint64_t match_count = 0;
  std::vector<uint32_t> hops;
  double seconds = 0;
  // Both are absent under dot, without a hit, and where the last hit is at distance zero. The
  // second also needs two hits at different distances above zero.
  std::optional<double> relative_contrast;
  std::optional<double> local_intrinsic_dimension;

  uint64_t distance_count() const {
    return sketch_distance_count + code_distance_count + exact_distance_count;
  }
};

struct Hit {
  Point point;
  float distance = 0;
};

struct SearchResult {
  std::vector<Hit> hits;
  bool truncated = false;
  Diagnostics diagnostics;
};

}  // namespace sixhop
