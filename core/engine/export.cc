#include "core/engine/export.h"

#include "core/engine/reader.h"
#include "core/engine/shard.h"

namespace sixhop {

absl::Status ExportPoints(const Collection& collection, std::string_view filter,
                          const Projection& projection, const PointSink& sink,
                          const Cancellation& cancellation) {
  Shard& shard = collection.shard();
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation));
  SIXHOP_ASSIGN_OR_RETURN(Listing listing,
                          Listing::Begin(shard.selecting(), filter, projection, cancellation));
  while (listing.remaining() > 0) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_ASSIGN_OR_RETURN(Page page, listing.Next());
    SIXHOP_RETURN_IF_ERROR(sink(page.points));
  }
  return absl::OkStatus();
}

}  // namespace sixhop
