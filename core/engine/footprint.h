// Estimates of a collection's memory, for refusing what cannot fit. docs/memory.md has the sums.
#pragma once

#include <cstddef>

#include "core/model/collection.h"

namespace sixhop {

size_t LeastBytesPerPoint(const CollectionConfig& config);

// The most that a change of options adds while it is applied. 0 for one that only frees memory.
size_t AddedBytesPerVector(const CollectionConfig& config, const CollectionOptions& next);

}  // namespace sixhop
