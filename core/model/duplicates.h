// Searches for duplicates and their results. proto/sixhop/v1/duplicates.proto describes each field.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sixhop {

enum class JoinRoute { kHash, kGraph, kScan };

struct JoinOptions {
  float max_distance = 0;
  double target_recall = 0.99;
  bool groups = false;
  uint32_t max_listed_copies = 1'000;
  std::optional<JoinRoute> route;
};

struct DuplicatePair {
  std::string_view first_id;
  std::string_view second_id;
  float distance = 0;
};

struct DuplicateGroup {
  std::vector<std::string_view> ids;
  std::vector<std::string_view> other_ids;
  bool continues = false;
};

struct JoinProgress {
  double done = 0;
  std::optional<JoinRoute> route;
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

struct JoinReply {
  std::vector<DuplicatePair> pairs;
  std::vector<DuplicateGroup> groups;
  JoinProgress progress;
};

// Takes each reply on the calling thread, and may block. The ids are valid until it returns. An
// error ends the join.
using JoinSink = std::function<absl::Status(const JoinReply&)>;

}  // namespace sixhop
