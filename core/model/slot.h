#pragma once

#include <cstdint>

namespace sixhop {

// A point's row in a shard's arrays in memory. It is never stored with the point or shown to users.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

}  // namespace sixhop
