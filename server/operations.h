// Write requests as the engine's operations, which borrow from them. Each function refuses what an
// operation cannot express, and leaves the other checks to the engine.
#pragma once

#include <vector>

#include "core/base/status.h"
#include "core/model/write.h"
#include "sixhop/v1/point.pb.h"

namespace sixhop::server {

absl::StatusOr<Operation> ReadOperation(const v1::UpsertRequest& request);
absl::StatusOr<Operation> ReadOperation(const v1::UpdatePayloadRequest& request);
absl::StatusOr<Operation> ReadOperation(const v1::DeleteRequest& request);
absl::StatusOr<std::vector<Operation>> ReadOperations(const v1::BatchRequest& request);

}  // namespace sixhop::server
