#include "core/engine/backup.h"
#include "core/engine/verify.h"
#include "server/backup_streams.h"
#include "server/collections.h"
#include "server/service.h"
#include "server/wire.h"
#include "sixhop/v1/admin.pb.h"

namespace sixhop::server {
namespace {

absl::Status Backup(const CallContext& call, const v1::BackupRequest& request,
                    Writer<v1::BackupResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  return WriteBackup(collection, SinkOf(writer), call.cancellation);
}

absl::Status Restore(const CallContext& call, Reader<v1::RestoreRequest> reader,
                     v1::RestoreResponse& response) {
  v1::RestoreRequest request;
  SIXHOP_RETURN_IF_ERROR(reader.Read(request).status());
  const std::string name = request.collection();
  SIXHOP_RETURN_IF_ERROR(call.grant.CheckNewName(name));
  SIXHOP_RETURN_IF_ERROR(CheckOneServer(ReadLayout(request, kOneServer)));
  SIXHOP_ASSIGN_OR_RETURN(const CollectionInfo info,
                          call.engine.Restore(name, SourceOf(reader, request), call.cancellation));
  WriteInfo(info, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status VerifyCollection(const CallContext& call, const v1::VerifyRequest& request,
                              v1::VerifyResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const Verification result, Verify(collection, call.cancellation));
  // A problem may quote a path, whose bytes need not be text.
  for (const std::string& problem : result.problems) {
    response.add_problems(StatusText(absl::DataLossError(problem)));
  }
  response.set_point_count(result.point_count);
  response.set_linked_count(result.linked_count);
  response.set_field_index_count(result.field_index_count);
  return absl::OkStatus();
}

absl::Status GetServerInfo(const CallContext& call, const v1::GetServerInfoRequest& /*request*/,
                           v1::GetServerInfoResponse& response) {
  response.set_version(SIXHOP_VERSION);
  response.set_simd_target(std::string(Engine::SimdTarget()));
  const StoreUsage usage = call.engine.Usage();
  response.set_disk_bytes(usage.disk_bytes);
  response.set_free_disk_bytes(usage.free_disk_bytes);
  response.set_reserved_disk_bytes(usage.reserved_disk_bytes);
  response.set_buffer_bytes(usage.buffer_bytes);
  response.set_max_buffer_bytes(usage.max_buffer_bytes);
  return absl::OkStatus();
}

}  // namespace

Service AdminService() {
  return {"sixhop.v1.AdminService",
          {
              ServerStream("Backup", Access::kRead, &v1::BackupRequest::collection, Backup),
              WithoutLoad(Growing(ClientStream("Restore", Access::kAdmin,
                                               &v1::RestoreRequest::collection, Restore))),
              Unary("Verify", Lane::kLong, Access::kRead, &v1::VerifyRequest::collection,
                    VerifyCollection),
              Unary("GetServerInfo", Lane::kRead, Access::kRead, Scope::kAnyKey, GetServerInfo),
          }};
}

}  // namespace sixhop::server
