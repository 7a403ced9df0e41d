#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cluster/token.h"
#include "server/cluster/errand.h"
#include "server/cluster/node.h"

namespace sixhop::server {

// A collection as one call sees it. It borrows from the call's map.
struct Target {
  std::string_view name;  // As the request gives it.
  cluster::CollectionId id = 0;
  const cluster::CollectionEntry* entry = nullptr;
  std::vector<cluster::Freshness> freshness;  // For each shard.
  // OK if `freshness` covers all that the caller has written, so that it makes a token.
  absl::Status unsure = absl::UnavailableError("Kafka was not asked");

  uint32_t shards() const { return entry->shards.size(); }
  cluster::ShardKey key(uint32_t shard) const { return {id, shard}; }
  const cluster::Placement& placement(uint32_t shard) const { return entry->shards[shard]; }
};

// One call of the API on a cluster's node: the map that it works with, its token, and its way to
// the replicas. Only the handler's thread uses it.
class Routing {
 public:
  // `method` is the call's service and name, and outlives it.
  Routing(Node& node, const CallContext& call, const std::string& method)
      : node(node), call(call), method_(method) {}

  // Takes a map that is new enough, and checks the key against the names. Only a read goes on
  // without Kafka.
  absl::Status Begin(const Names& names, Access access);
  // Leaves the reply's token with the call.
  void End();

  const cluster::ClusterMap& map() const { return *map_; }
  // Asks Kafka for the ends of its logs, unless the caller's token has them.
  absl::StatusOr<Target> Find(std::string_view name) const;
  // As fresh as the nodes' reports show it to be.
  Target TargetOf(cluster::CollectionId id, std::string_view name) const;
  cluster::Holders HoldersOf(const Target& target, uint32_t shard) const;

  // Only a few calls at a time may wait for a shard that is down, or none would be left a worker.
  bool MayWaitOutOutage() const;

  // Takes the newest map that the node has. Older targets end.
  void Refresh() { map_ = node.control->map(); }
  // Changes the map, and gives the nodes that are up a moment to see that. Older targets end.
  absl::Status Change(const std::function<absl::Status(cluster::ClusterMap&)>& edit);

  // For the best replica of a shard, and then the others. It runs this call's method.
  Errand Ask(const Target& target, uint32_t shard, const Message* request, Message* response) const;
  // For a shard that the caller can do without: it is not waited for if it is down.
  void MakeOptional(Errand& errand) const;
  // Runs the errands, and notes for the token what they have read.
  void Run(const Target& target, std::span<Errand> errands);
  // The same, and returns the first error.
  absl::Status RunAll(const Target& target, std::span<Errand> errands);
  // Sends every shard the same request.
  template <class Response>
  absl::StatusOr<std::vector<Response>> AskAll(const Target& target, const Message& request) {
    std::vector<Response> responses(target.shards());
    std::vector<Errand> errands;
    errands.reserve(target.shards());
    for (uint32_t shard = 0; shard < target.shards(); ++shard) {
      errands.push_back(Ask(target, shard, &request, &responses[shard]));
    }
    SIXHOP_RETURN_IF_ERROR(RunAll(target, errands));
    return responses;
  }

  // The positions of the reply's token, to be raised. They are sent unless the target is unsure.
  std::vector<uint64_t>& Positions(const Target& target);

  Node& node;
  const CallContext& call;

 private:
  bool HasEntry(std::string_view name) const;

  const std::string& method_;
  cluster::Token token_;
  cluster::Control::MapPointer map_;
  bool reaches_log_ = false;  // Whether the call has brought the map up to date.
  bool replies_ = false;
  cluster::Token reply_;
  std::vector<uint64_t> unsent_;
  mutable cluster::Slots::Held outage_slot_;
};

// How a node answers one method.
struct Rule {
  std::string method;  // As in "PointService/Get".
  Handler<Routing> handle;
  bool for_one_shard = true;  // If not, a replica answers for a collection of one shard.
};

template <class Handle>
Rule RuleFor(std::string method, Handle handle) {
  return {std::move(method), Untyped(handle)};
}

inline Rule WhenSharded(Rule rule) {
  rule.for_one_shard = false;
  return rule;
}

std::vector<Rule> CollectionRules();
std::vector<Rule> WriteRules();
std::vector<Rule> ReadRules();
std::vector<Rule> SearchRules();
std::vector<Rule> AdminRules();
std::vector<Rule> ClusterRules();

}  // namespace sixhop::server
