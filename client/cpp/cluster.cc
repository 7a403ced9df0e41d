#include "client/cpp/cluster.h"

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/cluster.pb.h"

namespace sixhop::client {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollPause{200};

std::string ClusterMethod(const char* name) {
  return absl::StrCat("/sixhop.v1.ClusterService/", name);
}

ShardMove FromMessage(const v1::ShardMove& message) {
  return {message.collection(), message.shard(), message.from_node(), message.to_node()};
}

NodeStatus FromMessage(const v1::NodeStatus& message) {
  return {.id = message.id(),
          .address = message.address(),
          .state = ShortName(v1::NodeState_Name(message.state()), "NODE_STATE_"),
          .up = message.up(),
          .replica_count = message.replica_count(),
          .memory_bytes = message.memory_bytes(),
          .problem = message.problem()};
}

ShardStatus FromMessage(const v1::ShardStatus& message) {
  ShardStatus shard{.collection = message.collection(),
                    .shard = message.shard(),
                    .move = IfSet(message.has_move(), FromMessage(message.move())),
                    .topic = message.topic(),
                    .problem = message.problem()};
  for (const v1::ReplicaStatus& replica : message.replicas()) {
    shard.replicas.push_back(
        {.node = replica.node(),
         .state = ShortName(v1::ReplicaState_Name(replica.state()), "REPLICA_STATE_"),
         .position = replica.position(),
         .lag = IfSet(replica.has_lag(), replica.lag()),
         .point_count = replica.point_count(),
         .digest = replica.digest(),
         .problem = replica.problem()});
  }
  return shard;
}

template <class Reply>
absl::StatusOr<std::vector<ShardMove>> Begin(const Client& client, const char* method,
                                             const Client::Message& request) {
  Reply reply;
  RETURN_IF_ERROR(client.Call(ClusterMethod(method), request, reply));
  std::vector<ShardMove> moves;
  for (const v1::ShardMove& move : reply.moves()) moves.push_back(FromMessage(move));
  return moves;
}

absl::Status Failure(const ShardMove& move, const std::string& what) {
  return absl::FailedPreconditionError(absl::StrCat("the move of shard ", move.shard, " of ",
                                                    move.collection, " to ", move.to_node, what));
}

// Nothing once the move has ended. Until then, what holds it up, which is empty if all is well.
absl::StatusOr<std::optional<std::string>> Obstacle(const ShardMove& move,
                                                    const ClusterStatus& status) {
  const auto key = [](const auto& item) { return std::tie(item.collection, item.shard); };
  const auto shard = std::ranges::lower_bound(status.shards, key(move), {}, key);
  if (shard == status.shards.end() || key(*shard) != key(move)) {
    return Failure(move, " has vanished: the collection was dropped");
  }
  const auto target = std::ranges::find(shard->replicas, move.to_node, &ReplicaStatus::node);
  const bool listed = target != shard->replicas.end();
  if (shard->move != move) {
    if (!listed) return Failure(move, " has vanished: another change undid it");
    return std::nullopt;
  }
  if (!listed || target->state == "down") return "node " + move.to_node + " does not answer";
  if (!target->problem.empty()) return target->problem;
  return shard->problem.empty() ? status.problem : shard->problem;
}

}  // namespace

absl::StatusOr<ClusterStatus> GetClusterStatus(const Client& client) {
  ClusterStatus status;
  v1::GetStatusRequest request;
  do {
    v1::GetStatusResponse reply;
    RETURN_IF_ERROR(client.Call(ClusterMethod("GetStatus"), request, reply));
    if (request.after().empty()) {
      status = {.node = reply.node(), .problem = reply.problem()};
      for (const v1::NodeStatus& node : reply.nodes()) status.nodes.push_back(FromMessage(node));
    }
    for (const v1::ShardStatus& shard : reply.shards()) status.shards.push_back(FromMessage(shard));
    request.set_after(reply.next_after());
  } while (!request.after().empty());
  return status;
}

absl::StatusOr<std::vector<ShardMove>> AddNode(const Client& client, std::string_view node) {
  v1::AddNodeRequest request;
  RETURN_IF_ERROR(SetText("node", node, request.mutable_node()));
  return Begin<v1::AddNodeResponse>(client, "AddNode", request);
}

absl::StatusOr<std::vector<ShardMove>> MoveShard(const Client& client, const ShardMove& move) {
  v1::MoveShardRequest request;
  v1::ShardMove& message = *request.mutable_move();
  RETURN_IF_ERROR(SetText("collection", move.collection, message.mutable_collection()));
  message.set_shard(move.shard);
  RETURN_IF_ERROR(SetText("from_node", move.from_node, message.mutable_from_node()));
  RETURN_IF_ERROR(SetText("to_node", move.to_node, message.mutable_to_node()));
  return Begin<v1::MoveShardResponse>(client, "MoveShard", request);
}

absl::StatusOr<std::vector<ShardMove>> RetireNode(const Client& client, std::string_view node) {
  v1::RetireNodeRequest request;
  RETURN_IF_ERROR(SetText("node", node, request.mutable_node()));
  return Begin<v1::RetireNodeResponse>(client, "RetireNode", request);
}

absl::Status WaitForMoves(const Client& client, std::span<const ShardMove> moves,
                          std::chrono::milliseconds max_stall,
                          const std::function<void(size_t)>& on_poll) {
  // The moves that go on, and when each was last seen unhindered.
  std::map<const ShardMove*, Clock::time_point> last_free;
  for (const ShardMove& move : moves) last_free[&move] = Clock::now();
  while (!last_free.empty()) {
    ASSIGN_OR_RETURN(const ClusterStatus status, GetClusterStatus(client));
    const Clock::time_point now = Clock::now();
    for (const ShardMove& move : moves) {
      const auto entry = last_free.find(&move);
      if (entry == last_free.end()) continue;
      ASSIGN_OR_RETURN(const std::optional<std::string> obstacle, Obstacle(move, status));
      if (!obstacle) {
        last_free.erase(entry);
      } else if (obstacle->empty()) {
        entry->second = now;
      } else if (std::chrono::floor<std::chrono::milliseconds>(now - entry->second) >= max_stall) {
        return Failure(move, " has stalled: " + *obstacle);
      }
    }
    if (on_poll) on_poll(moves.size() - last_free.size());
    if (!last_free.empty()) std::this_thread::sleep_for(kPollPause);
  }
  return absl::OkStatus();
}

}  // namespace sixhop::client
