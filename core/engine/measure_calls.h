// The calls that measure a collection. Each is a long read of one state: it validates its request,
// shares its work with idle engine threads, and notices cancellation. Its searches do not count as
// live queries.
#pragma once

#include <cstddef>
#include <vector>

#include "core/diagnostics/measures.h"
#include "core/engine/collection.h"

namespace sixhop {

// These two wait some seconds for calibration at a new k or filter, and fail with
// FAILED_PRECONDITION if no vector matches.
absl::StatusOr<RecallResult> MeasureRecall(const Collection& collection,
                                           const RecallRequest& request,
                                           const Cancellation& cancellation = {});
absl::StatusOr<HardnessResult> MeasureHardness(const Collection& collection,
                                               const HardnessRequest& request,
                                               const Cancellation& cancellation = {});

// The first of the queries asked for: at most kMaxGeneratedQueries, and no more than are sure to
// fit `max_bytes`, but at least one. FAILED_PRECONDITION under dot, with fewer than 2k vectors, and
// for an empirical hardness without a graph.
absl::StatusOr<std::vector<GeneratedQuery>> GenerateQueries(const Collection& collection,
                                                            WorkloadRequest request,
                                                            size_t max_bytes,
                                                            const Cancellation& cancellation = {});

absl::StatusOr<GraphDescription> DescribeGraph(const Collection& collection,
                                               const GraphRequest& request,
                                               const Cancellation& cancellation = {});

}  // namespace sixhop
