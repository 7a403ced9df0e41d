// ClusterService as one server has it. A node of a cluster replaces the handlers.
#include "server/service.h"
#include "sixhop/v1/cluster.pb.h"

namespace sixhop::server {
namespace {

template <class Request, class Response>
absl::Status Refuse(const CallContext& /*call*/, const Request& /*request*/,
                    Response& /*response*/) {
  return absl::FailedPreconditionError(
      "this server is not part of a cluster; a node is started with --kafka and --node-id");
}

template <class Request, class Response>
Method Refused(std::string name, Lane lane = Lane::kCatalog, Access access = Access::kAdmin) {
  return Unary(std::move(name), lane, access, Scope::kWholeServer, Refuse<Request, Response>);
}

}  // namespace

Service ClusterService() {
  return {"sixhop.v1.ClusterService",
          {
              Refused<v1::GetStatusRequest, v1::GetStatusResponse>("GetStatus", Lane::kRead,
                                                                   Access::kRead),
              Refused<v1::AddNodeRequest, v1::AddNodeResponse>("AddNode"),
              Refused<v1::MoveShardRequest, v1::MoveShardResponse>("MoveShard"),
              Refused<v1::RetireNodeRequest, v1::RetireNodeResponse>("RetireNode"),
          }};
}

}  // namespace sixhop::server
