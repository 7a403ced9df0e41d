// The client's calls on points.
#include <algorithm>
#include <atomic>

#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "client/cpp/pipeline.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/point.pb.h"

namespace sixhop::client {
namespace {

// A reply may leave ids unanswered, which are then sent again, so requests stay short.
constexpr size_t kMaxIdsPerGet = 2'000;
constexpr uint64_t kMaxPointsPerScroll = 10'000;

std::string PointMethod(const char* name) { return absl::StrCat("/sixhop.v1.PointService/", name); }

v1::UpsertMode ToMessage(UpsertMode mode) {
  switch (mode) {
    case UpsertMode::kInsertOnly:
      return v1::UPSERT_MODE_INSERT_ONLY;
    case UpsertMode::kSkipExisting:
      return v1::UPSERT_MODE_SKIP_EXISTING;
    case UpsertMode::kUpdateOnly:
      return v1::UPSERT_MODE_UPDATE_ONLY;
    case UpsertMode::kUpsert:
      break;
  }
  return v1::UPSERT_MODE_UNSPECIFIED;
}

// Columns are cheaper at both ends, but only rows can hold vectors of mixed sizes.
absl::Status Fill(std::span<const PointView> points, UpsertMode mode, v1::UpsertRequest& request) {
  request.set_mode(ToMessage(mode));
  if (points.empty()) return absl::OkStatus();
  const size_t width = points.front().vector.size();
  const bool as_columns =
      std::ranges::all_of(points, [&](const PointView& p) { return p.vector.size() == width; });
  const bool with_payloads =
      std::ranges::any_of(points, [](const PointView& p) { return !p.payload.empty(); });
  if (as_columns && width > 0) {
    request.mutable_columns()->mutable_vectors()->mutable_data()->reserve(points.size() * width *
                                                                          sizeof(float));
  }
  for (size_t row = 0; row < points.size(); ++row) {
    const PointView& point = points[row];
    absl::Status status;
    if (as_columns) {
      v1::PointColumns& columns = *request.mutable_columns();
      status = SetText("id", point.id, columns.add_ids());
      if (with_payloads) status.Update(SetText("payload", point.payload, columns.add_payloads()));
      if (width > 0) AppendVector(point.vector, *columns.mutable_vectors());
    } else {
      v1::Point& message = *request.add_points();
      status = SetText("id", point.id, message.mutable_id());
      status.Update(SetText("payload", point.payload, message.mutable_payload()));
      if (!point.vector.empty()) AppendVector(point.vector, *message.mutable_vector());
    }
    if (!status.ok()) return {status.code(), absl::StrCat("row ", row, ": ", status.message())};
  }
  return absl::OkStatus();
}

template <class Request>
absl::Status Fill(const Selector& selector, Request& request) {
  for (const std::string& id : selector.ids) RETURN_IF_ERROR(SetText("id", id, request.add_ids()));
  request.set_all(selector.all);
  return SetText("filter", selector.filter, request.mutable_filter());
}

absl::Status Fill(const UpsertOperation& upsert, v1::Operation& message) {
  return Fill(upsert.points, upsert.mode, *message.mutable_upsert());
}

absl::Status Fill(const UpdatePayloadOperation& update, v1::Operation& message) {
  RETURN_IF_ERROR(Fill(update.selector, *message.mutable_update_payload()));
  return SetText("patch", update.patch, message.mutable_update_payload()->mutable_patch());
}

absl::Status Fill(const DeleteOperation& removal, v1::Operation& message) {
  return Fill(removal.selector, *message.mutable_delete_());
}

void MovePoints(google::protobuf::RepeatedPtrField<v1::Point>& messages,
                std::vector<Point>& points) {
  for (v1::Point& message : messages) {
    points.push_back({std::move(*message.mutable_id()), ReadVector(message.vector()),
                      std::move(*message.mutable_payload())});
  }
}

}  // namespace

absl::StatusOr<uint64_t> Client::Upsert(std::string_view collection,
                                        std::span<const PointView> points, UpsertMode mode,
                                        Atomicity atomicity) const {
  std::atomic<uint64_t> changed = 0;
  std::atomic<bool> in_doubt = false;
  const auto send = [&](std::span<const PointView> part) -> absl::Status {
    v1::UpsertRequest request;
    request.set_atomic_per_shard(atomicity == Atomicity::kPerShard);
    v1::UpsertResponse reply;
    absl::Status status = SetText("collection", collection, request.mutable_collection());
    if (status.ok()) status = Fill(part, mode, request);
    if (status.ok()) status = Call(PointMethod("Upsert"), request, reply);
    if (OutcomeIsUnknown(status) || (!status.ok() && request.atomic_per_shard())) in_doubt = true;
    changed += reply.changed();
    return ShiftFailedRow(status, part.data() - points.data());
  };
  if (FirstRequest(points, options_.request_bytes).size() == points.size()) {
    RETURN_IF_ERROR(send(points));
    return changed.load();
  }

  Pipeline pipeline(options_.requests_in_flight);
  for (std::span<const PointView> rest = points; !rest.empty();) {
    const std::span<const PointView> part = FirstRequest(rest, options_.request_bytes);
    if (!pipeline.Start(part, [&send, part] { return send(part); }).ok()) break;
    rest = rest.subspan(part.size());
  }
  const absl::Status status = pipeline.Drain();
  if (status.ok()) return changed.load();
  return absl::Status(status.code(),
                      absl::StrCat(status.message(), "; ", in_doubt ? "at least " : "",
                                   changed.load(), " of ", points.size(), " points went in"));
}

absl::StatusOr<uint64_t> Client::Upsert(std::string_view collection,
                                        std::span<const std::string> ids,
                                        std::span<const float> vectors,
                                        std::span<const std::string> payloads, UpsertMode mode,
                                        Atomicity atomicity) const {
  const size_t width = ids.empty() ? 0 : vectors.size() / ids.size();
  if (width * ids.size() != vectors.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "vectors has ", vectors.size(), " components, which ", ids.size(), " ids do not divide"));
  }
  if (!payloads.empty() && payloads.size() != ids.size()) {
    return absl::InvalidArgumentError(absl::StrCat(payloads.size(), " payloads come with ",
                                                   ids.size(), " ids; give one an id, or none"));
  }
  std::vector<PointView> points(ids.size());
  for (size_t row = 0; row < ids.size(); ++row) {
    points[row] = {ids[row], vectors.subspan(row * width, width)};
    if (!payloads.empty()) points[row].payload = payloads[row];
  }
  return Upsert(collection, points, mode, atomicity);
}

absl::StatusOr<uint64_t> Client::UpdatePayload(std::string_view collection,
                                               const Selector& selector,
                                               std::string_view patch) const {
  v1::UpdatePayloadRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  RETURN_IF_ERROR(Fill(selector, request));
  RETURN_IF_ERROR(SetText("patch", patch, request.mutable_patch()));
  v1::UpdatePayloadResponse reply;
  RETURN_IF_ERROR(Call(PointMethod("UpdatePayload"), request, reply));
  return reply.changed();
}

absl::StatusOr<uint64_t> Client::Delete(std::string_view collection,
                                        const Selector& selector) const {
  v1::DeleteRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  RETURN_IF_ERROR(Fill(selector, request));
  v1::DeleteResponse reply;
  RETURN_IF_ERROR(Call(PointMethod("Delete"), request, reply));
  return reply.changed();
}

absl::StatusOr<std::vector<uint64_t>> Client::Batch(std::string_view collection,
                                                    std::span<const Operation> operations,
                                                    Atomicity atomicity) const {
  v1::BatchRequest request;
  request.set_atomic_per_shard(atomicity == Atomicity::kPerShard);
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  for (const Operation& operation : operations) {
    RETURN_IF_ERROR(std::visit(
        [&](const auto& write) { return Fill(write, *request.add_operations()); }, operation));
  }
  v1::BatchResponse reply;
  RETURN_IF_ERROR(Call(PointMethod("Batch"), request, reply));
  return std::vector<uint64_t>(reply.changed().begin(), reply.changed().end());
}

absl::StatusOr<std::vector<Point>> Client::Get(std::string_view collection,
                                               std::span<const std::string> ids,
                                               const ReadOptions& options) const {
  v1::GetRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  request.set_vectors(VectorFormatFor(options.with_vectors));
  request.set_omit_payload(!options.with_payload);
  std::vector<Point> points;
  size_t ids_per_request = kMaxIdsPerGet;
  do {
    const size_t asked = std::min(ids.size(), ids_per_request);
    request.clear_ids();
    for (const std::string& id : ids.first(asked)) {
      RETURN_IF_ERROR(SetText("id", id, request.add_ids()));
    }
    v1::GetResponse reply;
    RETURN_IF_ERROR(Call(PointMethod("Get"), request, reply));
    if (reply.remaining() > 0 && reply.remaining() >= asked) {
      return absl::InternalError("the server answered none of the ids");
    }
    MovePoints(*reply.mutable_points(), points);
    const size_t answered = asked - reply.remaining();
    ids = ids.subspan(answered);
    ids_per_request = std::min(2 * answered, kMaxIdsPerGet);
  } while (!ids.empty());
  return points;
}

absl::Status Client::Scroll(std::string_view collection, const ScrollOptions& options,
                            const std::function<absl::Status(std::vector<Point>)>& on_page) const {
  v1::ScrollRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  RETURN_IF_ERROR(SetText("filter", options.filter, request.mutable_filter()));
  RETURN_IF_ERROR(SetText("after", options.after, request.mutable_after()));
  request.set_vectors(VectorFormatFor(options.with_vectors));
  request.set_omit_payload(!options.with_payload);
  for (uint64_t wanted = options.limit.value_or(UINT64_MAX); wanted > 0;) {
    request.set_limit(std::min(wanted, kMaxPointsPerScroll));
    v1::ScrollResponse reply;
    RETURN_IF_ERROR(Call(PointMethod("Scroll"), request, reply));
    std::vector<Point> page;
    MovePoints(*reply.mutable_points(), page);
    wanted -= std::min<uint64_t>(wanted, page.size());
    if (!page.empty()) RETURN_IF_ERROR(on_page(std::move(page)));
    if (reply.next_after().empty()) break;
    request.set_after(reply.next_after());
  }
  return absl::OkStatus();
}

absl::Status Client::Export(std::string_view collection, std::string_view filter,
                            const ReadOptions& options,
                            const std::function<absl::Status(std::vector<Point>)>& on_page,
                            std::vector<uint32_t>* missing_shards) const {
  v1::ExportRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  RETURN_IF_ERROR(SetText("filter", filter, request.mutable_filter()));
  request.set_vectors(VectorFormatFor(options.with_vectors));
  request.set_omit_payload(!options.with_payload);
  request.set_allow_partial(missing_shards != nullptr);
  v1::ExportResponse reply;
  return CallWithReplies(PointMethod("Export"), request, reply, [&] {
    if (missing_shards != nullptr) {
      missing_shards->insert(missing_shards->end(), reply.missing_shards().begin(),
                             reply.missing_shards().end());
    }
    std::vector<Point> page;
    MovePoints(*reply.mutable_points(), page);
    return page.empty() ? absl::OkStatus() : on_page(std::move(page));
  });
}

absl::StatusOr<uint64_t> Client::Count(std::string_view collection, std::string_view filter) const {
  v1::CountRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  RETURN_IF_ERROR(SetText("filter", filter, request.mutable_filter()));
  v1::CountResponse reply;
  RETURN_IF_ERROR(Call(PointMethod("Count"), request, reply));
  return reply.count();
}

}  // namespace sixhop::client
