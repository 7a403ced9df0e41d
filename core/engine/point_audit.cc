#include "core/engine/point_audit.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/row_hash.h"
#include "core/model/payload.h"
#include "core/model/validate.h"

namespace sixhop {

absl::Status PointAudit::Add(const StoredPoint& point) {
  if (const absl::Status status = Check(point); !status.ok()) {
    return absl::DataLossError(
        absl::StrCat("row ", count(), " (id ", Quote(point.id), "): ", status.message()));
  }
  last_id_ = point.id;
  ++found_.row_count;
  found_.last_version = std::max(found_.last_version, point.version);
  found_.digest += RowHash(point.id, point.version, PayloadHash(point.payload));
  return absl::OkStatus();
}

absl::Status PointAudit::Check(const StoredPoint& point) const {
  SIXHOP_RETURN_IF_ERROR(ValidateId(point.id));
  if (point.id <= last_id_) return absl::DataLossError("it is repeated or out of order");
  if (point.version == 0) return absl::DataLossError("it has no version");
  if (!point.vector.empty()) {
    SIXHOP_RETURN_IF_ERROR(ValidateVector(point.vector, dimension_, metric_));
  }
  if (point.payload.empty()) return absl::OkStatus();
  return Annotate(ValidatePayload(point.payload), "payload");
}

absl::Status PointAudit::Finish(const ShardState& state) const {
  if (count() != state.row_count) {
    return absl::DataLossError(
        absl::StrCat("there are ", count(), " rows, but ", state.row_count, " were written"));
  }
  if (found_.digest != state.digest || found_.last_version > state.last_version) {
    return absl::DataLossError("the rows do not add up to their digest");
  }
  return absl::OkStatus();
}

}  // namespace sixhop
