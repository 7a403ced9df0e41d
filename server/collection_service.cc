#include "server/collections.h"
#include "server/service.h"

namespace sixhop::server {
namespace {

template <class Response>
absl::Status Answer(const absl::StatusOr<CollectionInfo>& info, Response& response) {
  if (info.ok()) WriteInfo(*info, *response.mutable_collection());
  return info.status();
}

absl::Status Create(const CallContext& call, const v1::CreateRequest& request,
                    v1::CreateResponse& response) {
  SIXHOP_RETURN_IF_ERROR(call.grant.CheckNewName(request.name()));
  SIXHOP_ASSIGN_OR_RETURN(const CollectionConfig config, ReadConfig(request));
  SIXHOP_RETURN_IF_ERROR(CheckOneServer(ReadLayout(request.options(), kOneServer)));
  return Answer(call.engine.Create(config), response);
}

absl::Status GetCollection(const CallContext& call, const v1::CollectionServiceGetRequest& request,
                           v1::CollectionServiceGetResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.name()));
  return Answer(call.engine.Describe(collection.name()), response);
}

absl::Status List(const CallContext& call, const v1::ListRequest& request,
                  v1::ListResponse& response) {
  // One more than fits tells whether another page follows.
  const std::vector<CollectionInfo> infos = call.List(request.after(), PageLimit(request) + 1);
  FillPage(
      request, infos.size(), [&](size_t i, v1::Collection& out) { WriteInfo(infos[i], out); },
      response);
  return absl::OkStatus();
}

absl::Status Update(const CallContext& call, const v1::UpdateRequest& request,
                    v1::UpdateResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.name()));
  SIXHOP_ASSIGN_OR_RETURN(const OptionsUpdate options, ReadOptions(request.options()));
  SIXHOP_RETURN_IF_ERROR(CheckOneServer(ReadLayout(request.options(), kOneServer)));
  return Answer(call.engine.Update(collection.name(), options), response);
}

absl::Status Rebuild(const CallContext& call, const v1::RebuildRequest& request,
                     v1::RebuildResponse& /*response*/) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.name()));
  return collection.Rebuild(call.cancellation);
}

absl::Status Drop(const CallContext& call, const v1::DropRequest& request,
                  v1::DropResponse& /*response*/) {
  return call.engine.Drop(request.name());
}

absl::Status UpdateAliases(const CallContext& call, const v1::UpdateAliasesRequest& request,
                           v1::UpdateAliasesResponse& /*response*/) {
  return call.engine.UpdateAliases(ReadAliasChanges(request));
}

Names AliasNames(const v1::UpdateAliasesRequest& request) {
  Names names;
  for (const v1::AliasChange& change : request.changes()) {
    names.push_back(change.alias());
    if (!change.collection().empty()) names.push_back(change.collection());
  }
  return names;
}

}  // namespace

Service CollectionService() {
  constexpr Access kAdmin = Access::kAdmin;
  return {
      "sixhop.v1.CollectionService",
      {
          Growing(WithoutLoad(
              Unary("Create", Lane::kCatalog, kAdmin, &v1::CreateRequest::name, Create))),
          WithoutLoad(Unary("Get", Lane::kRead, Access::kRead,
                            &v1::CollectionServiceGetRequest::name, GetCollection)),
          Unary("List", Lane::kRead, Access::kRead, Scope::kAnyKey, List),
          WithoutLoad(Unary("Update", Lane::kCatalog, kAdmin, &v1::UpdateRequest::name, Update)),
          Growing(Unary("Rebuild", Lane::kWrite, kAdmin, &v1::RebuildRequest::name, Rebuild)),
          WithoutLoad(Unary("Drop", Lane::kCatalog, kAdmin, &v1::DropRequest::name, Drop)),
          WithoutLoad(Unary("UpdateAliases", Lane::kCatalog, kAdmin, AliasNames, UpdateAliases)),
      }};
}

}  // namespace sixhop::server
