#include "core/engine/export.h"

#include <algorithm>

#include "core/engine/reader.h"
#include "core/engine/shard.h"

namespace sixhop {
namespace {

// Such a page stays in the processor's cache, and fits a socket's buffer while the next is made.
constexpr size_t kMaxExportPageBytes = size_t{256} << 10;

}  // namespace

absl::Status ExportPoints(const Collection& collection, std::string_view filter,
                          const Projection& projection, const PointSink& sink,
                          const Cancellation& cancellation) {
  Shard& shard = collection.shard();
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation));
  Projection paged = projection;
  paged.max_bytes = std::min(projection.max_bytes, kMaxExportPageBytes);
  SIXHOP_ASSIGN_OR_RETURN(Listing listing,
                          Listing::Begin(shard.selecting(), filter, paged, cancellation));
  while (listing.remaining() > 0) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_ASSIGN_OR_RETURN(Page page, listing.Next());
    SIXHOP_RETURN_IF_ERROR(sink(page.points));
  }
  return absl::OkStatus();
}

}  // namespace sixhop
