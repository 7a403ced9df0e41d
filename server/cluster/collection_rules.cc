#include <deque>

#include "core/cluster/placement.h"
#include "server/cluster/catalog.h"
#include "server/collections.h"

namespace sixhop::server {
namespace {

using cluster::ClusterMap;

template <class Response>
absl::Status Answer(Routing& routing, std::string_view name, Response& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(name));
  Describe(routing, target, /*patient=*/true, *response.mutable_collection());
  return routing.call.cancellation.Check();
}

absl::Status Create(Routing& routing, const v1::CreateRequest& request,
                    v1::CreateResponse& response) {
  SIXHOP_RETURN_IF_ERROR(routing.call.grant.CheckNewName(request.name()));
  SIXHOP_ASSIGN_OR_RETURN(const CollectionConfig config, ReadConfig(request));
  SIXHOP_RETURN_IF_ERROR(MakeCollection(routing, cluster::RandomNumber(), config,
                                        ReadLayout(request.options(), {}),
                                        cluster::Stage::kServing));
  return Answer(routing, config.name, response);
}

absl::Status GetCollection(Routing& routing, const v1::CollectionServiceGetRequest& request,
                           v1::CollectionServiceGetResponse& response) {
  return Answer(routing, request.name(), response);
}

absl::Status List(Routing& routing, const v1::ListRequest& request, v1::ListResponse& response) {
  const NameTable::Numbers& names = routing.map().table.names;
  std::vector<NameTable::Numbers::const_iterator> covered;
  // One more than fits tells whether another page follows.
  for (auto each = names.upper_bound(request.after());
       each != names.end() && covered.size() <= PageLimit(request); ++each) {
    if (routing.call.grant.Covers(each->first)) covered.push_back(each);
  }
  const auto describe = [&](size_t i, v1::Collection& out) {
    Describe(routing, routing.TargetOf(covered[i]->second, covered[i]->first), /*patient=*/false,
             out);
  };
  FillPage(request, covered.size(), describe, response);
  return routing.call.cancellation.Check();
}

absl::Status Update(Routing& routing, const v1::UpdateRequest& request,
                    v1::UpdateResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t id, routing.map().table.Find(request.name()));
  const std::string name = routing.map().collections.at(id).config.name;
  SIXHOP_ASSIGN_OR_RETURN(const OptionsUpdate update, ReadOptions(request.options()));
  SIXHOP_RETURN_IF_ERROR(routing.Change([&](ClusterMap& map) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(cluster::CollectionEntry * entry, FindEntry(map, id, request.name()));
    const Layout layout = ReadLayout(request.options(), entry->layout());
    if (layout.shards != entry->shards.size()) {
      return absl::FailedPreconditionError(
          "shards cannot be changed; back the collection up, and restore it with another number");
    }
    const cluster::Peers& peers = routing.node.links;
    SIXHOP_RETURN_IF_ERROR(
        cluster::SetOptions(map, peers, id, update.AppliedTo(entry->config.options)));
    return cluster::SetReplicas(map, peers, id, layout.replicas);
  }));
  return Answer(routing, name, response);
}

absl::Status Rebuild(Routing& routing, const v1::RebuildRequest& request,
                     v1::RebuildResponse& /*response*/) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.name()));
  std::deque<v1::RebuildResponse> responses;
  std::vector<Errand> errands;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    for (const std::string& node : target.placement(shard).nodes) {
      errands.push_back(routing.Ask(target, shard, &request, &responses.emplace_back()));
      errands.back().attempts = {{node}, Effort::kPatient};
    }
  }
  return routing.RunAll(target, errands);
}

absl::Status Drop(Routing& routing, const v1::DropRequest& request,
                  v1::DropResponse& /*response*/) {
  return routing.Change([&](ClusterMap& map) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(const uint64_t id, map.table.Remove(request.name()));
    SIXHOP_RETURN_IF_ERROR(routing.call.grant.Check(request.name(), request.name()));
    map.Drop(id);
    return absl::OkStatus();
  });
}

absl::Status UpdateAliases(Routing& routing, const v1::UpdateAliasesRequest& request,
                           v1::UpdateAliasesResponse& /*response*/) {
  const std::vector<AliasChange> changes = ReadAliasChanges(request);
  return routing.Change([&](ClusterMap& map) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(map.table.aliases, map.table.ChangedAliases(changes));
    return absl::OkStatus();
  });
}

}  // namespace

std::vector<Rule> CollectionRules() {
  return {
      RuleFor("CollectionService/Create", Create),
      RuleFor("CollectionService/Get", GetCollection),
      RuleFor("CollectionService/List", List),
      RuleFor("CollectionService/Update", Update),
      RuleFor("CollectionService/Rebuild", Rebuild),
      RuleFor("CollectionService/Drop", Drop),
      RuleFor("CollectionService/UpdateAliases", UpdateAliases),
  };
}

}  // namespace sixhop::server
