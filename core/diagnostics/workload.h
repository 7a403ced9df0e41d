// Synthetic queries of a chosen hardness.
#pragma once

#include <vector>

#include "core/diagnostics/workbench.h"

namespace sixhop {

// The request is valid, the metric is not dot, and the collection has at least 2k vectors. A query
// that misses its target is the nearest miss, and is not marked as reached.
absl::StatusOr<std::vector<GeneratedQuery>> GenerateWorkload(const Workbench& bench,
                                                             const WorkloadRequest& request);

}  // namespace sixhop
