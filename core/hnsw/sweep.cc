#include "core/hnsw/sweep.h"

#include <algorithm>

#include "core/hnsw/visited.h"

namespace sixhop {
namespace {

constexpr size_t kNodesPerTask = 1'024;
constexpr size_t kOrphansPerTask = 64;
// Only so many of the nearest candidates for each lost link are compared with each other.
constexpr size_t kCandidatesPerLostLink = 8;

// Unchains the dead copies, and returns the nodes that can go.
Bitset RemoveCopies(const Graph& graph, const Bitset& dead) {
  Bitset doomed(graph.size());
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) != Graph::Role::kNode) continue;
    for (Slot before = node, copy = 0; (copy = graph.next_copy(before)) != kNoSlot;) {
      if (dead.Contains(copy)) {
        graph.RemoveCopyAfter(before);
      } else {
        before = copy;
      }
    }
    if (dead.Contains(node) && graph.next_copy(node) == kNoSlot) doomed.Set(node);
  }
  return doomed;
}

void ReplaceEntry(Graph& graph) {
  Slot highest = kNoSlot;
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) != Graph::Role::kNode) continue;
    if (highest == kNoSlot || graph.level(node) > graph.level(highest)) highest = node;
  }
  graph.set_entry(highest);
}

// Rewrites one list without the doomed nodes. Returns whether it lost most of its links.
bool Repair(Linker& linker, const Bitset& doomed, Slot node, int layer) {
  const Graph& graph = linker.graph();
  const LinkList list = graph.links(node, layer);
  size_t lost = 0;
  list.ForEach([&](Link link) { lost += static_cast<size_t>(doomed.Test(link.target())); });
  if (lost == 0) return false;

  thread_local Pruner pruner;
  thread_local Visited seen;
  thread_local std::vector<Link> links;
  thread_local std::vector<Candidate> candidates;
  thread_local std::vector<Candidate> kept;
  links.clear();
  seen.Reset(graph.size());
  seen.Add(node);
  seen.AddNew(list);
  const size_t known = seen.size();
  list.ForEach([&](Link link) {
    if (doomed.Test(link.target())) return seen.AddNew(graph.links(link.target(), layer));
    links.push_back(link);
  });
  const size_t survivors = links.size();
  for (const Slot slot : seen.between(known, seen.size())) {
    if (!doomed.Test(slot)) links.emplace_back(slot, false);
  }

  const uint64_t before = pruner.distance_count();
  candidates.clear();
  pruner.Score(linker.vectors(), node, links, candidates);
  kept.assign(candidates.begin(), candidates.begin() + survivors);
  candidates.erase(candidates.begin(), candidates.begin() + survivors);
  if (const size_t most = lost * kCandidatesPerLostLink; candidates.size() > most) {
    std::ranges::nth_element(candidates, candidates.begin() + most, {}, &Candidate::score);
    candidates.resize(most);
  }
  list.Assign(pruner.Extend(linker.vectors(), node, kept, candidates, survivors + lost));
  if (layer == 0) linker.NoteChange(node);
  linker.AddDistances(pruner.distance_count() - before);
  return lost > survivors;
}

}  // namespace

void Sweep(Linker& linker, const Bitset& dead, ThreadPool& threads, std::vector<Slot>& to_relink) {
  Graph& graph = linker.graph();
  const Bitset doomed = RemoveCopies(graph, dead);
  Bitset orphans(graph.size());
  doomed.ForEach([&](Slot node) {
    graph.RemoveNode(node);
    linker.NoteChange(node);
    graph.links(node, 0).ForEach([&](Link link) {
      if (link.anchor()) orphans.Set(link.target());
    });
  });
  if (doomed.Count() == 0) return;
  if (doomed.Test(graph.entry())) ReplaceEntry(graph);
  std::vector<Slot> starts(graph.starts().begin(), graph.starts().end());
  std::erase_if(starts, [&](Slot node) { return doomed.Test(node); });
  graph.set_starts(std::move(starts));

  std::vector<uint8_t> weak(graph.size());
  threads.ParallelFor(graph.size(), kNodesPerTask, [&](size_t node) {
    if (graph.role(node) != Graph::Role::kNode) return;
    for (int layer = 0; layer <= graph.level(node); ++layer) {
      if (Repair(linker, doomed, node, layer)) weak[node] = 1;
    }
  });

  orphans.Subtract(doomed);
  const std::vector<Slot> unanchored = orphans.Members();
  threads.ParallelFor(unanchored.size(), kOrphansPerTask, [&](size_t i) {
    const Slot node = unanchored[i];
    if (weak[node] == 0 && !linker.AnchorAtNeighbour(node)) weak[node] = 1;
  });

  for (const Slot node : to_relink) weak[node] = 0;
  for (Slot node = 0; node < graph.size(); ++node) {
    if (weak[node] != 0) to_relink.push_back(node);
  }
}

}  // namespace sixhop
