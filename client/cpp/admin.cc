#include "client/cpp/admin.h"

#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/admin.pb.h"

namespace sixhop::client {
namespace {

std::string AdminMethod(const char* name) { return std::string("/sixhop.v1.AdminService/") + name; }

}  // namespace

absl::StatusOr<uint64_t> Backup(
    const Client& client, std::string_view collection,
    const std::function<absl::Status(std::string_view, uint64_t)>& write) {
  v1::BackupRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  v1::BackupResponse reply;
  uint64_t point_count = 0;
  RETURN_IF_ERROR(client.CallWithReplies(AdminMethod("Backup"), request, reply, [&] {
    point_count = reply.point_count();
    return write(reply.chunk(), point_count);
  }));
  return point_count;
}

absl::StatusOr<CollectionInfo> Restore(
    const Client& client, std::string_view collection,
    const std::function<absl::StatusOr<std::string_view>()>& read, const RestoreOptions& options) {
  v1::RestoreRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  if (options.shards) request.set_shards(*options.shards);
  if (options.replicas) request.set_replicas(*options.replicas);
  bool named = false;
  const auto next = [&]() -> absl::StatusOr<bool> {
    if (!std::exchange(named, true)) return true;
    ASSIGN_OR_RETURN(const std::string_view piece, read());
    request.clear_collection();
    request.mutable_chunk()->assign(piece);
    return !piece.empty();
  };
  v1::RestoreResponse reply;
  RETURN_IF_ERROR(client.CallWithRequests(AdminMethod("Restore"), request, next, reply));
  return ReadInfo(reply.collection());
}

absl::StatusOr<Verification> Verify(const Client& client, std::string_view collection) {
  v1::VerifyRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  v1::VerifyResponse reply;
  RETURN_IF_ERROR(client.Call(AdminMethod("Verify"), request, reply));
  return Verification{.problems = {reply.problems().begin(), reply.problems().end()},
                      .point_count = reply.point_count(),
                      .linked_count = reply.linked_count(),
                      .field_index_count = reply.field_index_count()};
}

absl::StatusOr<ServerInfo> GetServerInfo(const Client& client) {
  v1::GetServerInfoResponse reply;
  RETURN_IF_ERROR(client.Call(AdminMethod("GetServerInfo"), v1::GetServerInfoRequest(), reply));
  return ServerInfo{.version = reply.version(),
                    .simd_target = reply.simd_target(),
                    .disk_bytes = reply.disk_bytes(),
                    .free_disk_bytes = reply.free_disk_bytes(),
                    .reserved_disk_bytes = reply.reserved_disk_bytes(),
                    .buffer_bytes = reply.buffer_bytes(),
                    .max_buffer_bytes = reply.max_buffer_bytes(),
                    .node_id = reply.node_id()};
}

}  // namespace sixhop::client
