#pragma once

#include <cstdint>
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

// Lists the selected points in order of id, a page at a time. Nothing that it reads is cached.
class Listing {
 public:
  // Selects up to `count` points whose ids sort after `after`.
  static absl::StatusOr<Listing> Begin(const Selecting& selecting, std::string_view filter,
                                       const Projection& projection,
                                       const Cancellation& cancellation,
                                       std::string_view after = {}, size_t count = SIZE_MAX);

  size_t remaining() const { return slots_.size() - listed_; }
  // Up to `count` of the remaining points, as in ReadPoints.
  absl::StatusOr<Page> Next(size_t count = SIZE_MAX);

 private:
  Reading reading_;
  Projection projection_;
  std::vector<Slot> slots_;
  size_t listed_ = 0;
  bool dense_ = true;  // Whether a pass over the payloads beats looking each one up.
};

// The reads of Collection, other than searches.
absl::StatusOr<GetResult> GetPoints(const Selecting& selecting,
                                    std::span<const std::string_view> ids,
                                    const Projection& projection, const Cancellation& cancellation);
absl::StatusOr<ScrollResult> ScrollPoints(const Selecting& selecting, const ScrollRequest& request,
                                          const Cancellation& cancellation);
absl::StatusOr<uint64_t> CountPoints(const Selecting& selecting, std::string_view filter,
                                     const Cancellation& cancellation);

}  // namespace sixhop
