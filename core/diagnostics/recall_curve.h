// Recall, time and work across efforts.
#pragma once

#include "core/diagnostics/workbench.h"

namespace sixhop {

// The request is valid, and has at least one query. The timed searches run on the calling thread.
absl::StatusOr<RecallResult> MeasureRecallCurve(const Workbench& bench,
                                                const RecallRequest& request,
                                                float collection_target);

}  // namespace sixhop
