#include "server/cluster/services.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/cluster/peer_stream.h"
#include "server/cluster/replica_calls.h"
#include "server/cluster/routing.h"
#include "server/server.h"

namespace sixhop::server {
namespace {

constexpr std::string_view kPackage = "sixhop.v1.";

// For a node that holds every one of the targets.
absl::StatusOr<Errand> AskForAll(const Routing& routing, const std::string& method,
                                 std::span<const Target> targets, const Message& request,
                                 Message& response) {
  for (const Target& target : targets) {
    if (target.shards() == 1) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        method, " needs a collection's points in one place, and ", Quote(target.name), " has ",
        target.shards(), " shards; restore a backup of it with one shard, or on a single server"));
  }
  Errand errand = routing.Ask(targets.front(), 0, &request, &response);
  for (const Target& other : targets.subspan(1)) {
    AddBinding(errand.call, other.name, other.key(0), other.freshness.front());
    if (!errand.attempts.KeepOnly(other.placement(0).nodes)) {
      return absl::FailedPreconditionError("no node holds both " + Quote(targets.front().name) +
                                           " and " + Quote(other.name) +
                                           "; move a replica of one to a node of the other");
    }
  }
  return errand;
}

absl::Status ForwardWhole(Routing& routing, const Method& method, const Names& names,
                          const Message& request, Message& response, Stream* stream) {
  if (names.empty()) return method.handle(routing.call, request, response, stream);
  std::vector<Target> targets;
  for (const std::string_view name : names) {
    SIXHOP_ASSIGN_OR_RETURN(targets.emplace_back(), routing.Find(name));
  }
  SIXHOP_ASSIGN_OR_RETURN(Errand errand,
                          AskForAll(routing, method.name, targets, request, response));
  if (stream == nullptr) return routing.RunAll(targets.front(), {&errand, 1});
  PeerStream replies(routing.node.links, std::move(errand), routing.call.cancellation);
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const bool more, replies.Read(response));
    if (!more) return absl::OkStatus();
    SIXHOP_RETURN_IF_ERROR(stream->Write(response));
  }
}

bool HasOneShard(const cluster::ClusterMap& map, std::string_view name) {
  const absl::StatusOr<uint64_t> id = map.table.Find(name);
  return id.ok() && map.collections.at(*id).shards.size() == 1;
}

// The dispatcher no longer sees the names, because it would look them up in the node's engine.
Method Routed(Node& node, const std::string& service, const Method& local, const Rule& rule) {
  Method routed = local;
  routed.names = nullptr;
  routed.quick = false;
  routed.handle = [&node, local, rule, path = service + '/' + local.name](
                      const CallContext& call, const Message& request, Message& response,
                      Stream* stream) {
    const Names names = local.names ? local.names(request) : Names();
    Routing routing(node, call, path);
    SIXHOP_RETURN_IF_ERROR(routing.Begin(names, local.access));
    const bool by_rule =
        rule.handle && (rule.for_one_shard || !HasOneShard(routing.map(), names.front()));
    absl::Status status = by_rule ? rule.handle(routing, request, response, stream)
                                  : ForwardWhole(routing, local, names, request, response, stream);
    routing.End();
    return status;
  };
  return routed;
}

}  // namespace

std::vector<Service> RoutedServices(Node& node) {
  std::map<std::string, Rule> rules;
  for (const auto make :
       {CollectionRules, WriteRules, ReadRules, SearchRules, AdminRules, ClusterRules}) {
    for (const Rule& rule : make()) rules[std::string(kPackage) + rule.method] = rule;
  }
  const std::vector<Service> local = AllServices();
  AddReplicaMethods(node, local);
  std::vector<Service> services;
  for (const Service& service : local) {
    Service& routed = services.emplace_back(Service{service.name});
    for (const Method& method : service.methods) {
      const auto rule = rules.extract(service.name + '/' + method.name);
      // A change without a rule would reach one replica, and not the log.
      SIXHOP_CHECK(rule || method.access == Access::kRead);
      routed.methods.push_back(Routed(node, service.name, method, rule ? rule.mapped() : Rule()));
    }
  }
  SIXHOP_CHECK(rules.empty());
  services.push_back(PeerService(node));
  return services;
}

}  // namespace sixhop::server
