// The upper layers of a graph and a query's route, flattened into a plane.
#pragma once

#include <span>

#include "core/diagnostics/workbench.h"

namespace sixhop {

// Draws the layers of at most `max_nodes` of the graph's `nodes`, and the route of `query` unless
// it is empty.
GraphPicture DrawGraph(const Workbench& bench, const Bitset& nodes, uint32_t max_nodes,
                       std::span<const float> query);

}  // namespace sixhop
