#pragma once

#include <cstdint>

#include "core/search/searcher.h"

namespace sixhop {

// The graph without a stored point, for a search of its `k` nearest. Its own links would lead
// straight to them. The hole is empty where walks cannot do without the slot. Detours join matches
// alone, so a space without a filter gives the fairest.
Hole HoleAt(const SearchSpace& space, Slot slot, uint32_t k);

}  // namespace sixhop
