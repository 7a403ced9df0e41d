// What describes a collection.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/model/statistics.h"

namespace sixhop {

enum class Metric { kCosine, kL2, kDot };

// Where the original vectors are kept while a collection serves.
enum class Memory { kResident, kCompact };

struct CollectionOptions {
  uint32_t m = 16;
  uint32_t ef_construction = 128;
  uint64_t graph_threshold = 10'000;
  float target_recall = 0.98F;
  bool lsh = false;
  Memory memory = Memory::kResident;

  bool operator==(const CollectionOptions&) const = default;
};

// The options to change. Those that are not set keep their values.
struct OptionsUpdate {
  std::optional<uint32_t> m;
  std::optional<uint32_t> ef_construction;
  std::optional<uint64_t> graph_threshold;
  std::optional<float> target_recall;
  std::optional<bool> lsh;
  std::optional<Memory> memory;

  CollectionOptions AppliedTo(const CollectionOptions& options) const {
    return {m.value_or(options.m),
            ef_construction.value_or(options.ef_construction),
            graph_threshold.value_or(options.graph_threshold),
            target_recall.value_or(options.target_recall),
            lsh.value_or(options.lsh),
            memory.value_or(options.memory)};
  }
};

struct CollectionConfig {
  std::string name;
  uint32_t dimension = 0;
  Metric metric = Metric::kL2;
  CollectionOptions options;

  bool operator==(const CollectionConfig&) const = default;
};

// How a cluster spreads a collection.
struct Layout {
  uint32_t shards = 1;
  uint32_t replicas = 2;

  bool operator==(const Layout&) const = default;
};

struct AliasChange {
  std::string alias;
  std::string collection;  // Empty removes the alias.
};

enum class CollectionState { kLoading, kReady, kFailed };

// The fields of the API's Collection message.
struct CollectionInfo {
  CollectionConfig config;
  std::vector<std::string> aliases;
  CollectionState state = CollectionState::kLoading;
  absl::Status error;
  uint64_t point_count = 0;
  uint64_t vector_count = 0;
  uint64_t pending_count = 0;
  bool indexed = false;
  uint64_t memory_bytes = 0;
  uint64_t link_distance_count = 0;  // Computed by linking and repair since the engine opened.
  std::vector<std::string> indexed_fields;
  SearchStatistics searches;
};

}  // namespace sixhop
