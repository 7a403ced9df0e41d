#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/engine/collection.h"

namespace sixhop {

// May move from the points. Its error ends the export.
using PointSink = std::function<absl::Status(std::span<Point> page)>;

// Sends the sink the points that match, as they were at one moment, in order of id and in pages of
// the projection's max_bytes.
absl::Status ExportPoints(const Collection& collection, std::string_view filter,
                          const Projection& projection, const PointSink& sink,
                          const Cancellation& cancellation = {});

}  // namespace sixhop
