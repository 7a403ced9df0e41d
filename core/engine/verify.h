#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/engine/collection.h"

namespace sixhop {

// The fields of the API's VerifyResponse.
struct Verification {
  std::vector<std::string> problems;
  uint64_t point_count = 0;
  uint64_t linked_count = 0;
  uint32_t field_index_count = 0;
};

// Reads all that is stored for the collection, and holds memory, the graph and the field indexes to
// it. It changes nothing, and reads and writes go on. Damage is a problem, not an error, even if it
// kept the collection from loading.
absl::StatusOr<Verification> Verify(const Collection& collection,
                                    const Cancellation& cancellation = {});

}  // namespace sixhop
