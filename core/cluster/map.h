// What every node of a cluster agrees on.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/collection.h"
#include "core/model/log.h"
#include "core/model/names.h"

namespace sixhop::cluster {

// Random, and never 0.
using CollectionId = uint64_t;

struct ShardKey {
  CollectionId collection = 0;
  uint32_t shard = 0;

  auto operator<=>(const ShardKey&) const = default;
};

enum class NodeState : uint8_t { kActive, kRetiring, kRetired };

struct NodeEntry {
  std::string address;
  uint64_t run = 0;  // Random, and new at each start.
  NodeState state = NodeState::kActive;
};

struct Move {
  std::string from;
  std::string to;
};

struct Placement {
  std::vector<std::string> nodes;  // With both ends of a move.
  std::optional<Move> move;
  bool rewound = false;  // Its log has lost records, so nobody writes or follows it any more.

  bool Has(std::string_view node) const;
};

enum class Stage : uint8_t {
  kFilling,  // A restore is writing to it, and it has no name yet.
  kServing,
  kDropped,  // It has no shards, and waits for its topic to be deleted.
};

struct CollectionEntry {
  CollectionConfig config;
  uint32_t replicas = 0;
  Stage stage = Stage::kServing;
  uint64_t filler = 0;  // The run of the node that fills it.
  std::vector<Placement> shards;

  Layout layout() const { return {static_cast<uint32_t>(shards.size()), replicas}; }
};

struct ClusterMap {
  uint64_t position = 0;  // In the control log.
  uint64_t changes = 0;   // The records before it that were not passed over.
  std::string key;        // What nodes show one another.
  std::map<std::string, NodeEntry, std::less<>> nodes;
  std::map<CollectionId, CollectionEntry> collections;
  NameTable table;  // Of the collections that serve.

  // Null if there is none.
  const Placement* Find(ShardKey key) const;
  // Calls `visit(ShardKey, const CollectionEntry&, const Placement&)` for every shard.
  template <class Visit>
  void ForEachShard(Visit visit) const {
    for (const auto& [id, entry] : collections) {
      for (uint32_t shard = 0; shard < entry.shards.size(); ++shard) {
        visit(ShardKey{id, shard}, entry, entry.shards[shard]);
      }
    }
  }
  // Takes its shards away, and leaves it for the janitor. Its name has been removed, if it had one.
  void Drop(CollectionId id);
};

// From the system's source of secrets. Never 0.
uint64_t RandomNumber();
// 16 digits.
std::string Hex(uint64_t number);

std::string TopicOf(CollectionId id);
LogPartition PartitionOf(ShardKey key);
// The name of a replica in its node's engine, which logs and metrics show.
std::string LocalName(ShardKey key, std::string_view collection);
// For messages.
std::string ShardName(std::string_view collection, uint32_t shard);

}  // namespace sixhop::cluster
