#pragma once

#include <vector>

#include "core/base/bitset.h"
#include "core/base/thread_pool.h"
#include "core/hnsw/linker.h"

namespace sixhop {

// Takes the `dead` slots out of the linker's graph and repairs it in place, while readers walk it.
// A dead node stays as long as it has a live copy. The vectors of dead slots are never read.
//
// Each list that loses links gets as many new ones, from among the lost nodes' own neighbours.
// Adds the nodes that lost so many that they should be relinked to `to_relink`, once each.
void Sweep(Linker& linker, const Bitset& dead, ThreadPool& threads, std::vector<Slot>& to_relink);

}  // namespace sixhop
