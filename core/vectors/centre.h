#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/vectors/vector_table.h"

namespace sixhop {

// The centre of the vectors in `slots`, if codes around it would be clearly finer than those of
// the table's own centre. It goes by a sample, and outliers do not sway it.
std::optional<std::vector<float>> FindBetterCentre(const VectorTable& vectors,
                                                   std::span<const Slot> slots);

}  // namespace sixhop
