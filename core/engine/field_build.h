// The building of field indexes, beside the writer and the readers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/engine/shard_context.h"

namespace sixhop {

// Builds the indexes that these fields lack, and records in the store which fields have one.
absl::Status BuildFieldIndexes(const ShardContext& context, std::vector<std::string> fields);

// The fields that had an index when one was last built.
std::vector<std::string> RememberedFields(const ShardContext& context);

}  // namespace sixhop
