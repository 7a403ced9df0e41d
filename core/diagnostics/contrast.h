// Measures of how hard a query is. `nearest` holds its neighbours by ascending distance, and k is
// their number. Each measure is absent where it is undefined: under dot, whose distances are
// signed, and where it would divide by zero.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/model/collection.h"
#include "core/search/shortlist.h"

namespace sixhop {

// The mean distance to all points over the distance to the k-th nearest. Near 1 is hard.
std::optional<double> RelativeContrast(Metric metric, double mean_distance,
                                       std::span<const Neighbour> nearest);

// The maximum-likelihood estimate -n / sum(ln(d_i / d_k)), over the n neighbours at a distance
// above zero. High is hard.
std::optional<double> LocalIntrinsicDimension(Metric metric, std::span<const Neighbour> nearest);

// The 2k-th distance over the k-th. Absent, too, with fewer than 2k neighbours. Near 1 is hard.
std::optional<double> Expansion(Metric metric, std::span<const Neighbour> nearest, size_t k);

}  // namespace sixhop
