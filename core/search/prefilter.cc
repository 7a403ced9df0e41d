#include "core/search/prefilter.h"

#include "core/hnsw/reach.h"

namespace sixhop {
namespace {

constexpr size_t kNodesPerTask = 256;
// A near node has many links to it, and each is another chance, so few errors need be allowed for.
constexpr float kDeviations = 1;
// Under dot, the best nodes are not near each other, and have few links between them.
constexpr float kDotDeviations = 2.5F;

void SetRow(const EdgeSketches& sketches, const Graph& graph, const VectorTable& vectors,
            Slot node) {
  Slot neighbours[kMaxLinks];
  size_t count = 0;
  graph.links(node, 0).ForEach([&](Link link) {
    if (link.target() < std::min(graph.size(), vectors.size())) neighbours[count++] = link.target();
  });
  sketches.Set(vectors, node, {neighbours, count});
}

}  // namespace

absl::StatusOr<EdgeSketches> SketchGraph(const Graph& graph, const VectorTable& vectors,
                                         ThreadPool& threads) {
  EdgeSketches sketches(vectors.shared_codebook(), size_t{2} * graph.m());
  SIXHOP_RETURN_IF_ERROR(sketches.Grow(graph.size()));
  // Roles are the owner's to read. Any node that this misses is walked by its plain links.
  const std::vector<Slot> nodes = FindReachable(graph).Members();
  threads.ParallelFor(nodes.size(), kNodesPerTask, [&](size_t i) {
    if (nodes[i] < vectors.size()) SetRow(sketches, graph, vectors, nodes[i]);
  });
  return sketches;
}

void Resketch(const EdgeSketches& sketches, const Graph& graph, const VectorTable& vectors,
              std::span<const Slot> slots, ThreadPool& threads) {
  threads.ParallelFor(slots.size(), kNodesPerTask, [&](size_t i) {
    if (graph.role(slots[i]) != Graph::Role::kNode) return sketches.Set(vectors, slots[i], {});
    SetRow(sketches, graph, vectors, slots[i]);
  });
}

bool EdgePrefilter::Screen(Slot node, float score, float threshold, Visited& visited) {
  if (!screener_.Resolves(score)) return false;
  const size_t compared = sketches_->Screen(
      screener_, node, screener_.Allowance(screener_.dot() ? kDotDeviations : kDeviations, score),
      threshold - score, visited.Adder());
  count_ += compared;
  return compared > 0;
}

}  // namespace sixhop
