#pragma once

#include <vector>

#include "core/vectors/vector_table.h"

namespace sixhop {

// The few of `slots` whose vectors lie much further from the centre than the others. Under dot they
// win queries from any direction, and no near neighbour leads to them.
std::vector<Slot> FindLongest(const VectorTable& vectors, std::vector<Slot> slots);

}  // namespace sixhop
