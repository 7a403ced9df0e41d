#include "core/engine/stored_sketches.h"

#include "core/engine/shard.h"
#include "core/model/limits.h"

namespace sixhop {
namespace {

constexpr size_t kMaxPageVectorBytes = size_t{16} << 20;

}  // namespace

absl::StatusOr<SketchPage> SketchStored(const Collection& collection, const Sketcher& sketcher,
                                        std::string_view filter, std::string_view after,
                                        const Cancellation& cancellation) {
  const ScrollRequest request = {
      filter,
      after,
      kMaxScrollPoints,
      {.vector = true, .payload = false, .max_bytes = kMaxPageVectorBytes}};
  SIXHOP_ASSIGN_OR_RETURN(const ScrollResult scrolled, collection.Scroll(request, cancellation));
  SketchPage page;
  std::vector<const float*> vectors;
  size_t taken = 0;
  for (size_t bytes = 0; taken < scrolled.points.size() && bytes < kMaxSketchReplyBytes; ++taken) {
    const Point& point = scrolled.points[taken];
    if (point.vector.empty()) continue;
    page.ids.push_back(point.id);
    vectors.push_back(point.vector.data());
    bytes += kReplyBytesPerPoint + point.id.size() + sketcher.sketch_bytes();
  }
  if (scrolled.more || taken < scrolled.points.size())
    page.next_after = scrolled.points[taken - 1].id;
  SIXHOP_ASSIGN_OR_RETURN(
      page.sketches, sketcher.Stored(vectors, collection.dimension(), &collection.shard().threads(),
                                     cancellation));
  return page;
}

}  // namespace sixhop
