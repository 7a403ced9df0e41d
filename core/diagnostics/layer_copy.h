// A graph's layers, copied out so that they hold still while they are measured.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/search/searcher.h"

namespace sixhop {

// One layer, with its nodes numbered from 0.
struct LayerCopy {
  std::vector<Slot> slots;      // Of the nodes, ascending.
  std::vector<size_t> offsets;  // Where each node's links begin, and where the last one's end.
  std::vector<uint32_t> targets;

  uint32_t size() const { return slots.size(); }
  std::span<const uint32_t> links(uint32_t node) const {
    return std::span(targets).subspan(offsets[node], offsets[node + 1] - offsets[node]);
  }
};

struct GraphNodes {
  // Those of live points, and the dead ones that walks still cross.
  Bitset nodes;
  // The live vectors that are no node: those that hang off one, and those still to be linked.
  uint64_t copy_count = 0;
  uint64_t pending_count = 0;
};

// The space has a graph and no filter.
GraphNodes FindNodes(const SearchSpace& space);

LayerCopy CopyLayer(const Graph& graph, const Bitset& nodes, int layer);

}  // namespace sixhop
