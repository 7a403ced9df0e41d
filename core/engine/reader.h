#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/engine/selection.h"
#include "core/model/read.h"

namespace sixhop {

struct Page {
  std::vector<Point> points;
  size_t bytes = 0;  // As Projection::max_bytes counts them.
};

// The points in these slots, for as many as the projection's max_bytes allows, and at least one.
absl::StatusOr<Page> ReadPoints(const Reading& reading, std::span<const Slot> slots,
                                const Projection& projection);

// The reads of Collection, other than searches.
absl::StatusOr<GetResult> GetPoints(const Selecting& selecting,
                                    std::span<const std::string_view> ids,
                                    const Projection& projection, const Cancellation& cancellation);
absl::StatusOr<ScrollResult> ScrollPoints(const Selecting& selecting, const ScrollRequest& request,
                                          const Cancellation& cancellation);
absl::StatusOr<uint64_t> CountPoints(const Selecting& selecting, std::string_view filter,
                                     const Cancellation& cancellation);

}  // namespace sixhop
