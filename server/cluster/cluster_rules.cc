#include "core/cluster/placement.h"
#include "server/cluster/catalog.h"
#include "server/cluster/reports.h"
#include "server/convert.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

using cluster::ClusterMap;

static_assert(v1::NODE_STATE_RETIRING == 1 + static_cast<int>(cluster::NodeState::kRetiring) &&
              v1::NODE_STATE_RETIRED == 1 + static_cast<int>(cluster::NodeState::kRetired));

// A page stops growing here, which leaves room for the next collection's shards.
constexpr size_t kStatusPageBytes = kMaxPageBytes / 2;

void WriteMove(const std::string& collection, uint32_t shard, const cluster::Move& move,
               v1::ShardMove& out) {
  out.set_collection(collection);
  out.set_shard(shard);
  out.set_from_node(move.from);
  out.set_to_node(move.to);
}

void WriteNodes(const Routing& routing, v1::GetStatusResponse& response) {
  std::map<std::string, uint32_t> counts;
  routing.map().ForEachShard([&](auto /*key*/, const auto& /*entry*/, const auto& placement) {
    for (const std::string& node : placement.nodes) ++counts[node];
  });
  for (const auto& [id, entry] : routing.map().nodes) {
    const auto report = routing.node.links.Report(id);
    v1::NodeStatus& out = *response.add_nodes();
    out.set_id(id);
    out.set_address(entry.address);
    out.set_state(v1::NodeState(1 + static_cast<int>(entry.state)));
    out.set_up(report->up);
    out.set_replica_count(counts[id]);
    out.set_memory_bytes(report->memory_bytes);
    out.set_problem(StatusText(absl::UnknownError(report->problem)));
  }
}

void WriteShard(const Routing& routing, const Target& target, uint32_t shard,
                std::optional<uint64_t> end, v1::ShardStatus& out) {
  const cluster::Placement& placement = target.placement(shard);
  out.set_collection(target.entry->config.name);
  out.set_shard(shard);
  out.set_topic(routing.node.topic_prefix + '.' + cluster::TopicOf(target.id));
  if (placement.move) WriteMove(out.collection(), shard, *placement.move, *out.mutable_move());
  if (placement.rewound) out.set_problem(StatusText(cluster::Rewound()));
  for (const std::string& node : placement.nodes) {
    const auto report = routing.node.links.Report(node);
    v1::ReplicaStatus& replica = *out.add_replicas();
    WriteReport(report->Of(target.key(shard)), replica);
    replica.set_node(node);
    if (!report->up) replica.set_state(v1::REPLICA_STATE_DOWN);
    if (end && !placement.rewound) replica.set_lag(*end - std::min(*end, replica.position()));
  }
}

absl::Status GetStatus(Routing& routing, const v1::GetStatusRequest& request,
                       v1::GetStatusResponse& response) {
  Node& node = routing.node;
  node.links.AwaitPings();
  absl::Status log = node.control->problem();
  WriteNodes(routing, response);
  const NameTable::Numbers& names = routing.map().table.names;
  size_t bytes = 0;
  for (auto each = names.upper_bound(request.after()); each != names.end(); ++each) {
    SIXHOP_RETURN_IF_ERROR(routing.call.cancellation.Check());
    if (bytes > kStatusPageBytes) {
      response.set_next_after(std::prev(each)->first);
      break;
    }
    const Target target = routing.TargetOf(each->second, each->first);
    const auto ends = log.ok() ? node.log->Ends(cluster::TopicOf(target.id), target.shards(),
                                                cluster::kEndsTimeout)
                               : log;
    if (absl::IsUnavailable(ends.status())) log = ends.status();
    for (uint32_t shard = 0; shard < target.shards(); ++shard) {
      v1::ShardStatus& out = *response.add_shards();
      WriteShard(routing, target, shard, ends.ok() ? std::optional((*ends)[shard]) : std::nullopt,
                 out);
      bytes += out.ByteSizeLong();
    }
  }
  response.set_node(node.id());
  response.set_problem(StatusText(log));
  return absl::OkStatus();
}

template <class Response>
absl::Status BeginMoves(Routing& routing,
                        const std::function<cluster::PlannedMoves(ClusterMap&)>& plan,
                        Response& response) {
  routing.node.links.AwaitPings();
  return routing.Change([&](ClusterMap& map) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(const std::vector<cluster::PlannedMove> moves, plan(map));
    response.Clear();
    for (const auto& [key, move] : moves) {
      WriteMove(map.collections.at(key.collection).config.name, key.shard, move,
                *response.add_moves());
    }
    return absl::OkStatus();
  });
}

// A move to a node that is down would never end.
absl::Status CheckUp(const Routing& routing, const ClusterMap& map, const std::string& node) {
  const auto report = routing.node.links.Report(node);
  if (report->up || !map.nodes.contains(node)) return absl::OkStatus();
  return absl::FailedPreconditionError("node " + Quote(node) + " is down: " + report->problem);
}

absl::Status AddNode(Routing& routing, const v1::AddNodeRequest& request,
                     v1::AddNodeResponse& response) {
  const auto plan = [&](ClusterMap& map) -> cluster::PlannedMoves {
    SIXHOP_RETURN_IF_ERROR(CheckUp(routing, map, request.node()));
    return cluster::AddNode(map, request.node());
  };
  return BeginMoves(routing, plan, response);
}

absl::Status MoveShard(Routing& routing, const v1::MoveShardRequest& request,
                       v1::MoveShardResponse& response) {
  const v1::ShardMove& move = request.move();
  const auto plan = [&](ClusterMap& map) -> cluster::PlannedMoves {
    SIXHOP_ASSIGN_OR_RETURN(const uint64_t id, map.table.Find(move.collection()));
    SIXHOP_RETURN_IF_ERROR(CheckUp(routing, map, move.to_node()));
    return cluster::MoveShard(map, {id, move.shard()}, {move.from_node(), move.to_node()});
  };
  return BeginMoves(routing, plan, response);
}

absl::Status RetireNode(Routing& routing, const v1::RetireNodeRequest& request,
                        v1::RetireNodeResponse& response) {
  const auto plan = [&](ClusterMap& map) {
    return cluster::RetireNode(map, routing.node.links, request.node());
  };
  return BeginMoves(routing, plan, response);
}

}  // namespace

std::vector<Rule> ClusterRules() {
  return {
      RuleFor("ClusterService/GetStatus", GetStatus),
      RuleFor("ClusterService/AddNode", AddNode),
      RuleFor("ClusterService/MoveShard", MoveShard),
      RuleFor("ClusterService/RetireNode", RetireNode),
  };
}

}  // namespace sixhop::server
