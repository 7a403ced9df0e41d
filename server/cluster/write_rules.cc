#include "core/engine/staging.h"
#include "server/cluster/logged_write.h"
#include "server/convert.h"
#include "server/operations.h"

namespace sixhop::server {
namespace {

constexpr std::string_view kRequestIdHeader = "sixhop-request-id";
constexpr size_t kMaxRequestIdBytes = 64;

absl::StatusOr<std::vector<uint64_t>> Write(Routing& routing, const Target& target,
                                            std::span<const Operation> operations,
                                            bool atomic_per_shard) {
  const std::string_view given = routing.call.Header(kRequestIdHeader);
  if (given.size() > kMaxRequestIdBytes) {
    return Invalid("the header sixhop-request-id has ", given.size(), " bytes; use at most ",
                   kMaxRequestIdBytes);
  }
  const CollectionConfig& config = target.entry->config;
  SIXHOP_RETURN_IF_ERROR(CheckWrite(operations, config.dimension, config.metric).status());
  // Without a token in the reply, a client could go on with an older one.
  if (!target.unsure.ok()) {
    return absl::UnavailableError("nothing was changed: " + std::string(target.unsure.message()));
  }
  return WriteThroughLog(routing, target, operations,
                         given.empty() ? cluster::NewRequestId() : std::string(given),
                         atomic_per_shard);
}

template <class Request, class Response>
absl::Status WriteOne(Routing& routing, const Request& request, Response& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const Operation operation, ReadOperation(request));
  bool atomic_per_shard = false;
  if constexpr (std::is_same_v<Request, v1::UpsertRequest>) {
    atomic_per_shard = request.atomic_per_shard();
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<uint64_t> changed,
                          Write(routing, target, {&operation, 1}, atomic_per_shard));
  response.set_changed(changed.front());
  return absl::OkStatus();
}

absl::Status Batch(Routing& routing, const v1::BatchRequest& request, v1::BatchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<Operation> operations, ReadOperations(request));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<uint64_t> changed,
                          Write(routing, target, operations, request.atomic_per_shard()));
  response.mutable_changed()->Add(changed.begin(), changed.end());
  return absl::OkStatus();
}

}  // namespace

std::vector<Rule> WriteRules() {
  return {
      RuleFor("PointService/Upsert", WriteOne<v1::UpsertRequest, v1::UpsertResponse>),
      RuleFor("PointService/UpdatePayload",
              WriteOne<v1::UpdatePayloadRequest, v1::UpdatePayloadResponse>),
      RuleFor("PointService/Delete", WriteOne<v1::DeleteRequest, v1::DeleteResponse>),
      RuleFor("PointService/Batch", Batch),
  };
}

}  // namespace sixhop::server
