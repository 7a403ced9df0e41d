#include "core/cluster/placement.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/engine/footprint.h"
#include "core/model/limits.h"
#include "core/model/validate.h"

namespace sixhop::cluster {
namespace {

constexpr uint32_t kMaxReplicas = 16;

// The replicas of each node, once the moves have ended.
using Loads = std::map<std::string, int64_t, std::less<>>;

bool Stays(const Placement& placement, std::string_view node) {
  return placement.Has(node) && !(placement.move && placement.move->from == node);
}

// Of one collection, or with 0 of all.
Loads LoadsOf(const ClusterMap& map, CollectionId only = 0) {
  Loads loads;
  map.ForEachShard([&](ShardKey key, const CollectionEntry&, const Placement& placement) {
    if (only != 0 && key.collection != only) return;
    for (const std::string& node : placement.nodes) loads[node] += Stays(placement, node) ? 1 : 0;
  });
  return loads;
}

Placement& At(ClusterMap& map, ShardKey key) {
  return map.collections.at(key.collection).shards[key.shard];
}

std::string NameOf(const ClusterMap& map, ShardKey key) {
  return ShardName(map.collections.at(key.collection).config.name, key.shard);
}

absl::StatusOr<NodeEntry*> FindNode(ClusterMap& map, std::string_view node) {
  if (const auto found = map.nodes.find(node); found != map.nodes.end()) return &found->second;
  return absl::NotFoundError("node " + Quote(node) +
                             " is not in the cluster; a node joins when it starts with --kafka");
}

absl::Status CheckSteady(const ClusterMap& map, ShardKey key) {
  const Placement& placement = *map.Find(key);
  if (placement.rewound) {
    return absl::FailedPreconditionError(
        NameOf(map, key) + " has lost its log; back the collection up, restore it and drop it");
  }
  if (!placement.move) return absl::OkStatus();
  return absl::FailedPreconditionError(NameOf(map, key) + " is moving to node " +
                                       Quote(placement.move->to) +
                                       "; wait for that, or retire that node to call it off");
}

// Chooses nodes for new replicas. It spreads each collection evenly, and then the whole.
class Chooser {
 public:
  Chooser(const ClusterMap& map, const Peers& peers)
      : map_(map), peers_(peers), loads_(LoadsOf(map)) {}

  absl::StatusOr<std::string> Choose(ShardKey key) {
    if (std::exchange(collection_, key.collection) != key.collection) {
      own_loads_ = LoadsOf(map_, key.collection);
    }
    const Placement& placement = *map_.Find(key);
    std::vector<std::tuple<bool, int64_t, int64_t, std::string>> candidates;
    for (const auto& [node, entry] : map_.nodes) {
      if (entry.state != NodeState::kActive || placement.Has(node)) continue;
      candidates.emplace_back(!peers_.Report(node)->up, own_loads_[node], loads_[node], node);
    }
    if (candidates.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          NameOf(map_, key), " needs ", map_.collections.at(key.collection).replicas,
          " replicas, each on a node of its own, and there are too few active nodes; start "
          "another node, or use fewer replicas"));
    }
    std::string chosen = std::get<std::string>(std::ranges::min(candidates));
    ++own_loads_[chosen];
    ++loads_[chosen];
    return chosen;
  }

 private:
  const ClusterMap& map_;
  const Peers& peers_;
  Loads loads_;
  CollectionId collection_ = 0;
  Loads own_loads_;
};

PlannedMove Begin(ClusterMap& map, ShardKey key, const Move& move) {
  At(map, key).nodes.push_back(move.to);
  At(map, key).move = move;
  return {key, move};
}

std::vector<ShardKey> AllShards(const ClusterMap& map) {
  std::vector<ShardKey> keys;
  map.ForEachShard([&](ShardKey key, const auto&, const auto&) { keys.push_back(key); });
  return keys;
}

}  // namespace

absl::Status AddCollection(ClusterMap& map, const Peers& peers, CollectionId id,
                           const CollectionConfig& config, const Layout& layout) {
  SIXHOP_RETURN_IF_ERROR(ValidateRange("shards", layout.shards, 1, kMaxShards));
  SIXHOP_RETURN_IF_ERROR(map.table.CheckUnused(config.name));
  map.collections[id] = {.config = config, .shards = std::vector<Placement>(layout.shards)};
  return SetReplicas(map, peers, id, layout.replicas);
}

absl::Status SetReplicas(ClusterMap& map, const Peers& peers, CollectionId id, uint32_t replicas) {
  SIXHOP_RETURN_IF_ERROR(ValidateRange("replicas", replicas, 1, kMaxReplicas));
  CollectionEntry& entry = map.collections.at(id);
  if (std::exchange(entry.replicas, replicas) == replicas) return absl::OkStatus();
  Chooser chooser(map, peers);
  for (ShardKey key = {id, 0}; key.shard < entry.shards.size(); ++key.shard) {
    SIXHOP_RETURN_IF_ERROR(CheckSteady(map, key));
    Placement& placement = At(map, key);
    if (placement.nodes.size() > replicas) {
      const Holders holders(peers, key, placement);
      const Holders::Holder& best = holders.all.front();
      if (!best.up || best.state != ReplicaState::kFollowing) {
        return absl::FailedPreconditionError(NameOf(map, key) +
                                             " has no replica that is sure to be whole; wait until "
                                             "one follows the log");
      }
      for (size_t i = replicas; i < holders.all.size(); ++i) {
        std::erase(placement.nodes, holders.all[i].node);
      }
    }
    while (placement.nodes.size() < replicas) {
      SIXHOP_ASSIGN_OR_RETURN(std::string node, chooser.Choose(key));
      placement.nodes.push_back(std::move(node));
    }
  }
  FinishRetirements(map);
  return absl::OkStatus();
}

absl::Status SetOptions(ClusterMap& map, const Peers& peers, CollectionId id,
                        const CollectionOptions& options) {
  CollectionEntry& entry = map.collections.at(id);
  const CollectionConfig before = entry.config;
  entry.config.options = options;
  SIXHOP_RETURN_IF_ERROR(ValidateConfig(entry.config));
  const size_t added = AddedBytesPerVector(before, options);
  if (added == 0) return absl::OkStatus();
  std::map<std::string, uint64_t> bytes_by_node;
  for (ShardKey key = {id, 0}; key.shard < entry.shards.size(); ++key.shard) {
    for (const std::string& node : At(map, key).nodes) {
      bytes_by_node[node] += added * peers.Report(node)->Of(key).point_count;
    }
  }
  for (const auto& [node, bytes] : bytes_by_node) {
    const std::shared_ptr<const NodeReport> report = peers.Report(node);
    if (!report->up || std::cmp_less_equal(bytes, report->spare_bytes)) continue;
    return absl::ResourceExhaustedError(absl::StrCat(
        "node ", Quote(node), ": memory is nearly full, and the change takes ", (bytes >> 20) + 1,
        " MiB there; move a replica away, drop a collection, or raise the node's memory budget"));
  }
  return absl::OkStatus();
}

PlannedMoves MoveShard(ClusterMap& map, ShardKey key, Move move) {
  const size_t shards = map.collections.at(key.collection).shards.size();
  SIXHOP_RETURN_IF_ERROR(ValidateRange("shard", key.shard, 0, shards - 1));
  SIXHOP_RETURN_IF_ERROR(CheckSteady(map, key));
  SIXHOP_ASSIGN_OR_RETURN(const NodeEntry* to, FindNode(map, move.to));
  const Placement& placement = At(map, key);
  if (move.from.empty() && placement.nodes.size() > 1) {
    return absl::InvalidArgumentError(NameOf(map, key) +
                                      " has several replicas; name the node that gives one up");
  }
  if (move.from.empty()) move.from = placement.nodes.front();
  if (!placement.Has(move.from)) {
    return absl::FailedPreconditionError(NameOf(map, key) + " is not on node " + Quote(move.from));
  }
  if (placement.Has(move.to)) {
    return absl::FailedPreconditionError(NameOf(map, key) + " is on node " + Quote(move.to) +
                                         " already");
  }
  if (to->state != NodeState::kActive) {
    return absl::FailedPreconditionError("node " + Quote(move.to) + " is retired; add it first");
  }
  return std::vector{Begin(map, key, move)};
}

PlannedMoves AddNode(ClusterMap& map, const std::string& node) {
  SIXHOP_ASSIGN_OR_RETURN(NodeEntry * entry, FindNode(map, node));
  entry->state = NodeState::kActive;
  Loads loads = LoadsOf(map);
  std::vector<PlannedMove> moves;
  // First each collection is evened out, so that the node gets a part of the large ones too.
  for (const bool by_collection : {true, false}) {
    Loads own_loads;
    for (const ShardKey key : AllShards(map)) {
      if (by_collection && key.shard == 0) own_loads = LoadsOf(map, key.collection);
      Loads& counted = by_collection ? own_loads : loads;
      const Placement& placement = At(map, key);
      if (placement.Has(node) || !CheckSteady(map, key).ok()) continue;
      const std::string from = std::ranges::max(placement.nodes, {}, [&](const std::string& each) {
        return std::pair(counted[each], loads[each]);
      });
      if (counted[from] < counted[node] + 2) continue;
      moves.push_back(Begin(map, key, {from, node}));
      for (Loads* each : {&own_loads, &loads}) {
        --(*each)[from];
        ++(*each)[node];
      }
    }
  }
  return moves;
}

PlannedMoves RetireNode(ClusterMap& map, const Peers& peers, const std::string& node) {
  SIXHOP_ASSIGN_OR_RETURN(NodeEntry * entry, FindNode(map, node));
  entry->state = NodeState::kRetiring;
  Chooser chooser(map, peers);
  std::vector<PlannedMove> moves;
  for (const ShardKey key : AllShards(map)) {
    Placement& placement = At(map, key);
    std::string from = node;
    if (placement.move && placement.move->to == node) {
      from = std::exchange(placement.move, std::nullopt)->from;
      std::erase(placement.nodes, node);
      if (map.nodes.at(from).state == NodeState::kActive) continue;
    }
    if (!placement.Has(from)) continue;
    if (!Stays(placement, from)) {
      moves.push_back({key, *placement.move});
      continue;
    }
    SIXHOP_RETURN_IF_ERROR(CheckSteady(map, key));
    SIXHOP_ASSIGN_OR_RETURN(const std::string to, chooser.Choose(key));
    moves.push_back(Begin(map, key, {from, to}));
  }
  FinishRetirements(map);
  return moves;
}

void FinishMove(ClusterMap& map, ShardKey key, std::string_view node) {
  if (map.Find(key) == nullptr) return;
  Placement& placement = At(map, key);
  if (!placement.move || placement.move->to != node) return;
  std::erase(placement.nodes, placement.move->from);
  placement.move.reset();
  FinishRetirements(map);
}

void FinishRetirements(ClusterMap& map) {
  const Loads loads = LoadsOf(map);
  for (auto& [node, entry] : map.nodes) {
    if (entry.state == NodeState::kRetiring && !loads.contains(node)) {
      entry.state = NodeState::kRetired;
    }
  }
}

}  // namespace sixhop::cluster
