// Which nodes a search can get to, and the mending of those that it cannot.
#pragma once

#include <vector>

#include "core/base/bitset.h"
#include "core/hnsw/linker.h"

namespace sixhop {

// The nodes that the base layer leads to from the entry. A reader may call it.
Bitset FindReachable(const Graph& graph);

// Anchors nodes until all are reachable.
void ConnectUnreachable(Linker& linker);

// The nodes that a search might miss: those with few links to them, and those of the upper layers,
// which stand for their clusters.
std::vector<Slot> FindRemote(const Graph& graph);

}  // namespace sixhop
