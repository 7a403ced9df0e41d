#include <algorithm>

#include "core/engine/export.h"
#include "core/model/limits.h"
#include "server/convert.h"
#include "server/operations.h"
#include "server/service.h"
#include "server/wire.h"
#include "sixhop/v1/point.pb.h"

namespace sixhop::server {
namespace {

template <class Request, class Response>
absl::Status WriteOne(const CallContext& call, const Request& request, Response& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const Operation operation, ReadOperation(request));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<uint64_t> changed,
                          collection.Write({&operation, 1}, call.cancellation));
  response.set_changed(changed.front());
  return absl::OkStatus();
}

absl::Status Batch(const CallContext& call, const v1::BatchRequest& request,
                   v1::BatchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<Operation> operations, ReadOperations(request));
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<uint64_t> changed,
                          collection.Write(operations, call.cancellation));
  response.mutable_changed()->Add(changed.begin(), changed.end());
  return absl::OkStatus();
}

// Millions of operations fit into a request, and would take seconds and gigabytes to parse.
absl::Status ScreenBatch(google::protobuf::io::ZeroCopyInputStream& request) {
  return CheckRepeats(request, *v1::BatchRequest::descriptor()->FindFieldByName("operations"),
                      kMaxBatchOperations);
}

absl::Status Get(const CallContext& call, const v1::GetRequest& request,
                 v1::GetResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const Projection projection,
                          ReadProjection(request.vectors(), request.omit_payload(), kMaxPageBytes));
  const std::vector<std::string_view> ids(request.ids().begin(), request.ids().end());
  SIXHOP_ASSIGN_OR_RETURN(GetResult result, collection.Get(ids, projection, call.cancellation));
  for (Point& point : result.points) WritePoint(point, request.vectors(), *response.add_points());
  response.set_remaining(result.remaining);
  return absl::OkStatus();
}

absl::Status Scroll(const CallContext& call, const v1::ScrollRequest& request,
                    v1::ScrollResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  ScrollRequest scroll{.filter = request.filter(), .after = request.after()};
  if (request.limit() != 0) scroll.limit = request.limit();
  SIXHOP_ASSIGN_OR_RETURN(scroll.projection,
                          ReadProjection(request.vectors(), request.omit_payload(), kMaxPageBytes));
  SIXHOP_ASSIGN_OR_RETURN(ScrollResult result, collection.Scroll(scroll, call.cancellation));
  if (result.more) response.set_next_after(result.points.back().id);
  for (Point& point : result.points) WritePoint(point, request.vectors(), *response.add_points());
  return absl::OkStatus();
}

absl::Status Export(const CallContext& call, const v1::ExportRequest& request,
                    Writer<v1::ExportResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const Projection projection,
                          ReadProjection(request.vectors(), request.omit_payload(), kMaxPageBytes));
  v1::ExportResponse response;
  const auto send = [&](std::span<Point> page) {
    response.Clear();
    for (Point& point : page) WritePoint(point, request.vectors(), *response.add_points());
    return writer.Write(response);
  };
  return ExportPoints(collection, request.filter(), projection, send, call.cancellation);
}

absl::Status Count(const CallContext& call, const v1::CountRequest& request,
                   v1::CountResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t count,
                          collection.Count(request.filter(), call.cancellation));
  response.set_count(count);
  return absl::OkStatus();
}

template <class Request, class Response>
Method WriteMethod(std::string name) {
  return Unary(std::move(name), Lane::kWrite, Access::kWrite, &Request::collection,
               WriteOne<Request, Response>);
}

bool BatchGrows(const Message& request) {
  return !std::ranges::all_of(static_cast<const v1::BatchRequest&>(request).operations(),
                              &v1::Operation::has_delete_);
}

}  // namespace

Service PointService() {
  Method batch = Unary("Batch", Lane::kWrite, Access::kWrite, &v1::BatchRequest::collection, Batch);
  batch.screen = ScreenBatch;
  batch.grows = BatchGrows;
  return {"sixhop.v1.PointService",
          {
              Growing(WriteMethod<v1::UpsertRequest, v1::UpsertResponse>("Upsert")),
              Growing(WriteMethod<v1::UpdatePayloadRequest, v1::UpdatePayloadResponse>(
                  "UpdatePayload")),
              WriteMethod<v1::DeleteRequest, v1::DeleteResponse>("Delete"),
              std::move(batch),
              Unary("Get", Lane::kRead, Access::kRead, &v1::GetRequest::collection, Get),
              Unary("Scroll", Lane::kRead, Access::kRead, &v1::ScrollRequest::collection, Scroll),
              ServerStream("Export", Access::kRead, &v1::ExportRequest::collection, Export),
              Unary("Count", Lane::kRead, Access::kRead, &v1::CountRequest::collection, Count),
          }};
}

}  // namespace sixhop::server
