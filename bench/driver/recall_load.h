// What the recall suite needs beyond plain searches.
#pragma once

#include <vector>

#include "bench/driver/timing.h"
#include "core/engine/collection.h"

namespace sixhop::bench {

// CPU time, which background work and other programs do not add to.
double ThreadCpuSeconds();
double OtherThreadsCpuSeconds();

// The relative contrast in each query's diagnostics, or 0 where it is absent.
std::vector<double> Contrasts(const Collection& collection, const Matrix& queries,
                              SearchOptions options);

// Queries that reached this contrast at k = 10, out of `count` tries.
std::vector<std::vector<float>> QueriesOfContrast(const Collection& collection, uint32_t count,
                                                  double contrast);

}  // namespace sixhop::bench
