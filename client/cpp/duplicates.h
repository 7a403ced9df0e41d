// Near-duplicates. proto/sixhop/v1/duplicates.proto describes each field.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace sixhop::client {

struct DuplicateOptions {
  std::string filter;
  std::string other_collection;
  std::string other_filter;
  std::optional<double> target_recall;
  bool groups = false;
  std::optional<uint32_t> max_listed_copies;
  std::string route;  // "hash", "graph" or "scan". Empty for the cheapest.
};

struct DuplicatePair {
  std::string first_id;
  std::string second_id;
  float distance = 0;
};

struct DuplicateGroup {
  std::vector<std::string> ids;
  std::vector<std::string> other_ids;
};

struct JoinProgress {
  double done = 0;
  std::string route;  // Empty until it is chosen.
  uint32_t bands = 0;
  uint32_t band_bits = 0;
  uint64_t vector_count = 0;
  uint64_t candidate_count = 0;
  uint64_t exact_distance_count = 0;
  uint64_t pair_count = 0;
  uint64_t group_count = 0;
  uint64_t folded_count = 0;
  double seconds = 0;
};

// More pairs or more whole groups, or progress alone.
struct DuplicateBatch {
  std::vector<DuplicatePair> pairs;
  std::vector<DuplicateGroup> groups;
  JoinProgress progress;
};

// Hands the results to `on_batch` as they come, and returns the totals. Its first failure cancels
// the call.
absl::StatusOr<JoinProgress> FindDuplicates(
    const Client& client, std::string_view collection, float max_distance,
    const DuplicateOptions& options, const std::function<absl::Status(DuplicateBatch)>& on_batch);

}  // namespace sixhop::client
