#include "core/diagnostics/hole.h"

#include <algorithm>
#include <vector>

#include "core/hnsw/prune.h"

namespace sixhop {
namespace {

// A node takes the place of other links. With none in their stead, searches for its vector miss up
// to twice as much as new queries do, and the nearest hits suffer most. With one for every
// neighbour they miss a fifth less, since the node's own links are a better choice than a neighbour
// had. These shares match new queries on text and images, or err towards effort.
constexpr size_t kNeighboursPerDetour = 4;
constexpr size_t kNeighboursPerDetourForFewHits = 2;
constexpr uint32_t kMaxFewHits = 3;

}  // namespace

Hole HoleAt(const SearchSpace& space, Slot slot, uint32_t k) {
  const Graph& graph = space.graph;
  const size_t limit = std::min(graph.size(), space.matches.slots->size());
  // A node's copies are answers, and the way to them is through it.
  if (slot >= limit || graph.level(slot) > 0 || graph.next_copy(slot) != kNoSlot) return {};
  const auto links_of = [&](Slot node) {
    std::vector<Link> links;
    graph.links(node, 0).ForEach([&](Link link) {
      if (link.target() < limit) links.emplace_back(link.target(), /*anchor=*/false);
    });
    return links;
  };
  Hole hole = {slot};
  const std::vector<Link> around = links_of(slot);
  Pruner pruner;
  const size_t step = k <= kMaxFewHits ? kNeighboursPerDetourForFewHits : kNeighboursPerDetour;
  for (size_t i = slot % step; i < around.size(); i += step) {
    const Slot from = around[i].target();
    std::vector<Link> links = links_of(from);
    if (std::erase_if(links, [&](Link link) { return link.target() == slot; }) == 0) continue;
    std::vector<Link> others = around;
    std::erase_if(others, [&](Link other) {
      return other.target() == from || std::ranges::count(links, other.target(), &Link::target) > 0;
    });
    std::vector<Candidate> kept;
    std::vector<Candidate> candidates;
    if (others.empty()) continue;
    if (!links.empty()) pruner.Score(space.vectors, from, links, kept);
    pruner.Score(space.vectors, from, others, candidates);
    const std::span<const Link> chosen =
        pruner.Extend(space.vectors, from, kept, candidates, kept.size() + 1);
    if (chosen.size() > kept.size()) hole.detours.emplace_back(from, chosen.back().target());
  }
  // The nodes that it anchors would hang on another near node.
  graph.links(slot, 0).ForEach([&](Link link) {
    if (!link.anchor() || link.target() >= limit) return;
    std::vector<Link> links = links_of(link.target());
    std::erase_if(links, [&](Link other) { return other.target() == slot; });
    if (links.empty()) return;
    std::vector<Candidate> candidates;
    pruner.Score(space.vectors, link.target(), links, candidates);
    const Link nearest = std::ranges::min(candidates, {}, &Candidate::score).link;
    hole.detours.emplace_back(nearest.target(), link.target());
  });
  return hole;
}

}  // namespace sixhop
