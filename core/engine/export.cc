#include "core/engine/export.h"

#include <algorithm>

#include "core/engine/reader.h"
#include "core/engine/shard.h"

namespace sixhop {

absl::Status ExportPoints(const Collection& collection, std::string_view filter,
                          const Projection& projection, const PointSink& sink,
                          const Cancellation& cancellation) {
  Shard& shard = collection.shard();
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation));
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  SIXHOP_ASSIGN_OR_RETURN(const Selection selection,
                          shard.selecting().Select(parsed, projection.payload, cancellation));
  std::vector<Slot> slots = selection.slots().Members();
  std::ranges::sort(slots, {}, [&](Slot slot) { return selection.reading.view->points.id(slot); });
  for (std::span<const Slot> rest = slots; !rest.empty();) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_ASSIGN_OR_RETURN(Page page, ReadPoints(selection.reading, rest, projection));
    SIXHOP_RETURN_IF_ERROR(sink(page.points));
    rest = rest.subspan(page.points.size());
  }
  return absl::OkStatus();
}

}  // namespace sixhop
