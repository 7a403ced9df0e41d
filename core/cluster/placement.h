// Which nodes hold which shards. These edit a map, and after an error it must be thrown away.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/cluster/map.h"
#include "core/cluster/peers.h"

namespace sixhop::cluster {

struct PlannedMove {
  ShardKey key;
  Move move;
};
using PlannedMoves = absl::StatusOr<std::vector<PlannedMove>>;

// Gives each shard to the active nodes with the fewest replicas, and prefers those that are up.
absl::Status AddCollection(ClusterMap& map, const Peers& peers, CollectionId id,
                           const CollectionConfig& config, const Layout& layout);
// Adds replicas as above, or removes those that are down or furthest behind.
absl::Status SetReplicas(ClusterMap& map, const Peers& peers, CollectionId id, uint32_t replicas);
// RESOURCE_EXHAUSTED if a node that is up lacks the memory to apply them to its replicas.
absl::Status SetOptions(ClusterMap& map, const Peers& peers, CollectionId id,
                        const CollectionOptions& options);

// `move.from` may be empty if the shard has one replica.
PlannedMoves MoveShard(ClusterMap& map, ShardKey key, Move move);
// Makes the node active, and moves replicas to it from the nodes that have two more than it.
PlannedMoves AddNode(ClusterMap& map, const std::string& node);
// Calls off the moves to the node, and moves its replicas away.
PlannedMoves RetireNode(ClusterMap& map, const Peers& peers, const std::string& node);

// Removes the old replica of a move to this node, if there is such a move.
void FinishMove(ClusterMap& map, ShardKey key, std::string_view node);
// Retires the retiring nodes that hold nothing.
void FinishRetirements(ClusterMap& map);

}  // namespace sixhop::cluster
