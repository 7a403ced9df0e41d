#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/engine/selection.h"
#include "core/model/read.h"

namespace sixhop {

// The points in these slots, for as many as fit in `budget` bytes, which it reduces. The first is
// returned even if it does not fit; `budget` is zero then.
absl::StatusOr<std::vector<Point>> ReadPoints(const Reading& reading, std::span<const Slot> slots,
                                              const Projection& projection, size_t& budget);

// The reads of Collection, other than searches.
absl::StatusOr<GetResult> GetPoints(const Selecting& selecting,
                                    std::span<const std::string_view> ids,
                                    const Projection& projection, const Cancellation& cancellation);
absl::StatusOr<ScrollResult> ScrollPoints(const Selecting& selecting, const ScrollRequest& request,
                                          const Cancellation& cancellation);
absl::StatusOr<uint64_t> CountPoints(const Selecting& selecting, std::string_view filter,
                                     const Cancellation& cancellation);

}  // namespace sixhop
