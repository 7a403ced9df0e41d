// How hard queries are: by their geometry, and by the work that they take.
#pragma once

#include "core/diagnostics/workbench.h"

namespace sixhop {

// Contrast, dimension and expansion at `k`, of a query that is answered to a depth of 2k.
QueryHardness GeometryOf(Metric metric, const AnsweredQuery& query, uint32_t k,
                         double mean_distance);

// The cheapest search that gives the query `recall` at `k`: a walk with the smallest such pool, to
// within a sixteenth, or else a scan. With `sketches`, the walks use the LSH prefilter.
absl::StatusOr<EmpiricalHardness> FindEmpiricalHardness(const Workbench& bench,
                                                        const AnsweredQuery& query, uint32_t k,
                                                        float recall,
                                                        const EdgeSketches* sketches = nullptr);

// The request is valid.
absl::StatusOr<HardnessResult> MeasureQueries(const Workbench& bench,
                                              const HardnessRequest& request);

}  // namespace sixhop
