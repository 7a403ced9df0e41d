#include "core/diagnostics/layer_copy.h"

#include "core/hnsw/reach.h"

namespace sixhop {

// Only the graph's owner may ask for a slot's role, so a reader works it out.
GraphNodes FindNodes(const SearchSpace& space) {
  const Graph& graph = space.graph;
  Bitset linked = *space.matches.slots;
  for (const Slot slot : space.pending) {
    if (slot < linked.size()) linked.Reset(slot);
  }
  linked.Resize(std::min(linked.size(), graph.size()));
  // Only where some slot holds no linked vector can there be dead nodes to look for.
  GraphNodes found = {linked.Count() == graph.size() ? linked : FindReachable(graph)};
  found.pending_count = space.census.vectors - linked.Count();
  found.nodes.Resize(linked.size());
  found.nodes.Unite(linked);

  Bitset copies(linked.size());
  found.nodes.ForEach([&](Slot slot) {
    if (copies.Test(slot)) return;
    for (Slot copy = graph.next_copy(slot); copy != kNoSlot && !copies.Contains(copy);
         copy = graph.next_copy(copy)) {
      if (copy < copies.size()) copies.Set(copy);
    }
  });
  found.nodes.Subtract(copies);
  copies.Intersect(linked);
  found.copy_count = copies.Count();
  return found;
}

LayerCopy CopyLayer(const Graph& graph, const Bitset& nodes, int layer) {
  LayerCopy copy = {.offsets = {0}};
  std::vector<uint32_t> numbers(nodes.size(), kNoSlot);
  nodes.ForEach([&](Slot slot) {
    if (graph.level(slot) < layer) return;
    numbers[slot] = copy.size();
    copy.slots.push_back(slot);
  });
  // Most often every slot is a node of the base layer, and keeps its number.
  const bool is_whole = copy.size() == numbers.size();
  copy.offsets.reserve(copy.size() + 1);
  copy.targets.reserve(size_t{copy.size()} * graph.m() * (layer == 0 ? 2 : 1));
  for (const Slot slot : copy.slots) {
    graph.links(slot, layer).ForEach([&](Link link) {
      const Slot target = link.target();
      if (target >= numbers.size()) return;
      const uint32_t number = is_whole ? target : numbers[target];
      if (number != kNoSlot) copy.targets.push_back(number);
    });
    copy.offsets.push_back(copy.targets.size());
  }
  return copy;
}

}  // namespace sixhop
