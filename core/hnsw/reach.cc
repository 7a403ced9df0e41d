#include "core/hnsw/reach.h"

namespace sixhop {
namespace {

// A new anchor may push out the only link to another node, though never another anchor.
constexpr int kMaxMendRounds = 8;
constexpr uint8_t kMaxLinksToRemoteNode = 3;
constexpr size_t kPrefetchDistanceNodes = 8;

void Spread(const Graph& graph, Slot from, Bitset& reached) {
  std::vector<Slot> queue = {from};
  reached.Set(from);
  for (size_t i = 0; i < queue.size(); ++i) {
    if (i + kPrefetchDistanceNodes < queue.size()) {
      graph.links(queue[i + kPrefetchDistanceNodes], 0).Prefetch();
    }
    graph.links(queue[i], 0).ForEach([&](Link link) {
      const Slot slot = link.target();
      if (slot >= reached.size() || reached.Test(slot)) return;
      reached.Set(slot);
      queue.push_back(slot);
    });
  }
}

}  // namespace

Bitset FindReachable(const Graph& graph) {
  Bitset reached(graph.size());
  if (graph.entry() != kNoSlot) Spread(graph, graph.entry(), reached);
  return reached;
}

void ConnectUnreachable(Linker& linker) {
  const Graph& graph = linker.graph();
  bool changed = true;
  for (int round = 0; changed && round < kMaxMendRounds; ++round) {
    changed = false;
    Bitset reached = FindReachable(graph);
    for (Slot node = 0; node < graph.size(); ++node) {
      if (graph.role(node) != Graph::Role::kNode || reached.Test(node)) continue;
      linker.AnchorAmong(node, reached);
      Spread(graph, node, reached);
      changed = true;
    }
  }
}

std::vector<Slot> FindRemote(const Graph& graph) {
  std::vector<uint8_t> links_to(graph.size());
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) != Graph::Role::kNode) continue;
    graph.links(node, 0).ForEach([&](Link link) {
      uint8_t& count = links_to[link.target()];
      count += static_cast<uint8_t>(count <= kMaxLinksToRemoteNode);
    });
  }
  std::vector<Slot> remote;
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) == Graph::Role::kNode &&
        (links_to[node] <= kMaxLinksToRemoteNode || graph.level(node) > 0)) {
      remote.push_back(node);
    }
  }
  return remote;
}

}  // namespace sixhop
