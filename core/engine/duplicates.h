#pragma once

#include <optional>
#include <string_view>

#include "core/engine/collection.h"
#include "core/model/duplicates.h"

namespace sixhop {

// The points of a collection that match a filter.
struct JoinSide {
  Collection collection;
  std::string_view filter;
};

// Sends the sink the pairs within the distance, or their groups: of two points of `first`, or of
// one point of each side. It reads one state of each collection. The work runs on the engine's
// threads, and stops while the sink blocks. The last reply's progress is 1.
absl::Status FindDuplicates(const JoinSide& first, const std::optional<JoinSide>& other,
                            const JoinOptions& options, const JoinSink& sink,
                            const Cancellation& cancellation = {});

}  // namespace sixhop
