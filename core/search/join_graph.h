// The graph route of a join: one search of the right side's graph for each item on the left.
#pragma once

#include <optional>

#include "core/search/join_run.h"

namespace sixhop {

struct GraphPlan {
  uint32_t ef = 0;
  double nanoseconds = 0;  // An estimate for the whole join.
};

// Nothing bounds what a walk misses, so this tries a sample of the searches against exact answers,
// and returns the least effort that meets the target. Nothing if there is no graph, or if the join
// would take longer than max_nanoseconds.
absl::StatusOr<std::optional<GraphPlan>> PlanGraphJoin(JoinRun& run, double target_recall,
                                                       double max_nanoseconds);

absl::Status JoinByGraph(JoinRun& run, const GraphPlan& plan);

}  // namespace sixhop
