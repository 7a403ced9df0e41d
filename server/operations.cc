#include "server/operations.h"

#include "server/convert.h"

namespace sixhop::server {
namespace {

absl::StatusOr<UpsertMode> ReadMode(v1::UpsertMode mode) {
  switch (mode) {
    case v1::UPSERT_MODE_UNSPECIFIED:
      return UpsertMode::kUpsert;
    case v1::UPSERT_MODE_INSERT_ONLY:
      return UpsertMode::kInsertOnly;
    case v1::UPSERT_MODE_SKIP_EXISTING:
      return UpsertMode::kSkipExisting;
    case v1::UPSERT_MODE_UPDATE_ONLY:
      return UpsertMode::kUpdateOnly;
    default:
      return UnknownEnumValue("mode", mode, *v1::UpsertMode_descriptor());
  }
}

absl::StatusOr<PointInput> ReadPoint(const v1::Point& point) {
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> vector,
                          ReadComponents("vector", point.vector()));
  // Taking it for none would store a point that no search finds, when an embedding failed.
  if (point.has_vector() && vector.empty()) {
    return Invalid("vector is set but empty; leave it unset for a point without one");
  }
  return PointInput{point.id(), vector, point.payload()};
}

absl::StatusOr<std::vector<PointInput>> ReadRows(const v1::UpsertRequest& request) {
  std::vector<PointInput> points;
  points.reserve(request.points_size());
  for (const v1::Point& row : request.points()) {
    const absl::StatusOr<PointInput> point = ReadPoint(row);
    if (!point.ok()) {
      return Annotate(point.status(),
                      absl::StrCat("row ", points.size(), " (id ", Quote(row.id()), ")"));
    }
    points.push_back(*point);
  }
  return points;
}

absl::StatusOr<std::vector<PointInput>> ReadColumns(const v1::PointColumns& columns) {
  const int count = columns.ids_size();
  if (!columns.payloads().empty() && columns.payloads_size() != count) {
    return Invalid("columns has ", count, " ids but ", columns.payloads_size(),
                   " payloads; send one for each id, or none");
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> vectors,
                          ReadComponents("columns.vectors", columns.vectors()));
  if (columns.has_vectors() && vectors.empty() && count > 0) {
    return Invalid("columns.vectors is set but empty; leave it unset for points without vectors");
  }
  const size_t width = count == 0 ? 0 : vectors.size() / count;
  if (width * count != vectors.size()) {
    return Invalid("columns.vectors has ", vectors.size(), " components, which ", count,
                   " ids cannot share evenly; send one vector for each id");
  }

  std::vector<PointInput> points(count);
  for (int row = 0; row < count; ++row) {
    points[row].id = columns.ids(row);
    points[row].vector = vectors.subspan(row * width, width);
    if (!columns.payloads().empty()) points[row].payload = columns.payloads(row);
  }
  return points;
}

template <class Request>
Selector ReadSelector(const Request& request) {
  return {{request.ids().begin(), request.ids().end()}, request.filter(), request.all()};
}

absl::StatusOr<Operation> ReadBatched(const v1::Operation& operation,
                                      const std::string& collection) {
  const auto read = [&](const auto& request) -> absl::StatusOr<Operation> {
    if (request.collection().empty() || request.collection() == collection) {
      return ReadOperation(request);
    }
    return Invalid("collection is ", Quote(request.collection()), ", but the batch writes to ",
                   Quote(collection), "; leave it empty");
  };
  switch (operation.kind_case()) {
    case v1::Operation::kUpsert:
      return read(operation.upsert());
    case v1::Operation::kUpdatePayload:
      return read(operation.update_payload());
    case v1::Operation::kDelete:
      return read(operation.delete_());
    case v1::Operation::KIND_NOT_SET:
      break;
  }
  return Invalid("kind is not set; use upsert, update_payload or delete");
}

}  // namespace

absl::StatusOr<Operation> ReadOperation(const v1::UpsertRequest& request) {
  if (request.has_columns() && !request.points().empty()) {
    return Invalid("points are set together with columns; use one of them");
  }
  Upsert upsert;
  SIXHOP_ASSIGN_OR_RETURN(upsert.mode, ReadMode(request.mode()));
  SIXHOP_ASSIGN_OR_RETURN(
      upsert.points, request.has_columns() ? ReadColumns(request.columns()) : ReadRows(request));
  return Operation(std::move(upsert));
}

absl::StatusOr<Operation> ReadOperation(const v1::UpdatePayloadRequest& request) {
  return Operation(UpdatePayload{ReadSelector(request), request.patch()});
}

absl::StatusOr<Operation> ReadOperation(const v1::DeleteRequest& request) {
  return Operation(Delete{ReadSelector(request)});
}

absl::StatusOr<std::vector<Operation>> ReadOperations(const v1::BatchRequest& request) {
  std::vector<Operation> operations;
  for (const v1::Operation& message : request.operations()) {
    absl::StatusOr<Operation> operation = ReadBatched(message, request.collection());
    if (!operation.ok()) {
      return Annotate(operation.status(), absl::StrCat("operation ", operations.size()));
    }
    operations.push_back(*std::move(operation));
  }
  return operations;
}

}  // namespace sixhop::server
