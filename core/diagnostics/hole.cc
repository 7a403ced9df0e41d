#include "core/diagnostics/hole.h"

#include <algorithm>
#include <vector>

#include "core/hnsw/prune.h"

namespace sixhop {
namespace {

// A node takes the place of other links. With none in their stead, searches for its vector miss up
// to twice as much as new queries do. With one for every neighbour they miss a fifth less, since
// the node's own links are a better choice than a neighbour had. The first share matches new
// queries on text and images. The second errs towards effort: a stored point's very nearest often
// have the same source, which makes them easier to find than a new query's, by a third on SIFT.
constexpr size_t kNeighboursPerDetour = 4;
constexpr size_t kNeighboursPerDetourForFewHits = 8;
constexpr uint32_t kMaxFewHits = 3;

bool Has(std::span<const Link> links, Slot slot) {
  return std::ranges::contains(links, slot, &Link::target);
}

// The list of a copy or a pending slot is its last occupant's, and may lead to free slots.
std::vector<Link> LinksToMatches(const SearchSpace& space, Slot slot) {
  std::vector<Link> links;
  space.graph.links(slot, 0).ForEach([&](Link link) {
    if (link.target() < space.graph.size() && space.matches.slots->Contains(link.target())) {
      links.push_back(link);
    }
  });
  return links;
}

}  // namespace

Hole HoleAt(const SearchSpace& space, Slot slot, uint32_t k) {
  const Graph& graph = space.graph;
  // A node's copies are answers, and the way to them is through it.
  if (slot >= graph.size() || graph.level(slot) > 0 || graph.next_copy(slot) != kNoSlot) return {};
  Hole hole = {slot};
  const std::vector<Link> around = LinksToMatches(space, slot);
  const size_t step = k <= kMaxFewHits ? kNeighboursPerDetourForFewHits : kNeighboursPerDetour;
  Pruner pruner;
  const auto score = [&](Slot from, std::span<const Link> links) {
    std::vector<Candidate> candidates;
    if (!links.empty()) pruner.Score(space.vectors, from, links, candidates);
    return candidates;
  };

  // Detours start only at these, so a walk takes none unless the slot is a node.
  std::vector<Link> sources;
  for (size_t i = 0; i < around.size(); ++i) {
    const Slot from = around[i].target();
    std::vector<Link> links = LinksToMatches(space, from);
    if (std::erase_if(links, [&](Link link) { return link.target() == slot; }) == 0) continue;
    sources.push_back(around[i]);
    if (i % step != slot % step) continue;
    std::vector<Link> others;
    for (const Link other : around) {
      const Slot to = other.target();
      if (to != from && !Has(links, to)) others.emplace_back(to, /*anchor=*/false);
    }
    std::vector<Candidate> candidates = score(from, others);
    const std::span<const Link> chosen =
        pruner.Extend(space.vectors, from, score(from, links), candidates, links.size() + 1);
    if (chosen.size() > links.size()) hole.detours.emplace_back(from, chosen.back().target());
  }
  // The nodes that it anchors would hang on another near node.
  for (const Link link : around) {
    if (!link.anchor()) continue;
    std::vector<Candidate> candidates = score(link.target(), sources);
    std::erase_if(candidates, [&](Candidate c) { return c.link.target() == link.target(); });
    if (candidates.empty()) continue;
    hole.detours.emplace_back(std::ranges::min(candidates, {}, &Candidate::score).link.target(),
                              link.target());
  }
  return hole;
}

}  // namespace sixhop
