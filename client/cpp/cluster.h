// A cluster's nodes and shards. proto/sixhop/v1/cluster.proto describes the fields. A server that
// is not part of a cluster refuses these calls with FAILED_PRECONDITION.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace sixhop::client {

struct NodeStatus {
  std::string id;
  std::string address;
  std::string state;  // "active", "retiring" or "retired".
  bool up = false;
  uint32_t replica_count = 0;
  uint64_t memory_bytes = 0;
  std::string problem;
};

struct ReplicaStatus {
  std::string node;
  std::string state;  // "down", "loading", "following" or "stalled".
  uint64_t position = 0;
  std::optional<uint64_t> lag;
  uint64_t point_count = 0;
  uint64_t digest = 0;
  std::string problem;
};

struct ShardMove {
  std::string collection;
  uint32_t shard = 0;
  std::string from_node;
  std::string to_node;

  bool operator==(const ShardMove&) const = default;
};

struct ShardStatus {
  std::string collection;
  uint32_t shard = 0;
  std::vector<ReplicaStatus> replicas;
  std::optional<ShardMove> move;
  std::string topic;
  std::string problem;
};

struct ClusterStatus {
  std::string node;     // The one that answered.
  std::string problem;  // Why it cannot use Kafka.
  std::vector<NodeStatus> nodes;
  std::vector<ShardStatus> shards;  // All of them, in order of collection and number.
};

absl::StatusOr<ClusterStatus> GetClusterStatus(const Client& client);

// These three return the moves that have begun.
absl::StatusOr<std::vector<ShardMove>> AddNode(const Client& client, std::string_view node);
// `move.from_node` may be empty if the shard has one replica.
absl::StatusOr<std::vector<ShardMove>> MoveShard(const Client& client, const ShardMove& move);
absl::StatusOr<std::vector<ShardMove>> RetireNode(const Client& client, std::string_view node);

inline constexpr std::chrono::seconds kDefaultMaxStall{30};

// Returns once the moves have ended, or FAILED_PRECONDITION once one has vanished or has been held
// up for `max_stall`. `on_poll`, if set, hears how many have ended meanwhile.
absl::Status WaitForMoves(const Client& client, std::span<const ShardMove> moves,
                          std::chrono::milliseconds max_stall = kDefaultMaxStall,
                          const std::function<void(size_t ended)>& on_poll = nullptr);

}  // namespace sixhop::client
