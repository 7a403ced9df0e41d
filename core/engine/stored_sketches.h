#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/engine/collection.h"
#include "core/lsh/sketch.h"

namespace sixhop {

struct SketchPage {
  std::vector<std::string> ids;
  std::string sketches;    // One for each id.
  std::string next_after;  // Empty on the last page.
};

// Sketches the next matching points whose ids sort after `after`, within kMaxSketchReplyBytes.
// Points without a vector are left out, so a page may be empty and yet not the last.
absl::StatusOr<SketchPage> SketchStored(const Collection& collection, const Sketcher& sketcher,
                                        std::string_view filter, std::string_view after,
                                        const Cancellation& cancellation = {});

}  // namespace sixhop
