// Searches and their results. proto/sixhop/v1/search.proto describes each field.
#pragma once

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
};

enum class Plan { kExact, kScan, kWalk, kFilteredWalk, kWalkThenScan };

// The plan and the counts are always filled in; hops and seconds only on request.
struct Diagnostics {
  Plan plan = Plan::kExact;
  uint64_t sketch_distance_count = 0;
  uint64_t code_distance_count = 0;
  uint64_t exact_distance_count = 0;
  uint64_t vector_count = 0;
  uint64_t match_count = 0;
  std::vector<uint32_t> hops;
  double seconds = 0;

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
