// The LSH prefilter of a walk: edge sketches that follow a graph's base layer.
#pragma once

#include "core/base/thread_pool.h"
#include "core/hnsw/walker.h"
#include "core/lsh/edge_sketches.h"

namespace sixhop {

// Sketches every link.
absl::StatusOr<EdgeSketches> SketchGraph(const Graph& graph, const VectorTable& vectors,
                                         ThreadPool& threads);

// For the graph's owner: brings the rows of these slots up to date. The sketches cover the graph.
void Resketch(const EdgeSketches& sketches, const Graph& graph, const VectorTable& vectors,
              std::span<const Slot> slots, ThreadPool& threads);

class EdgePrefilter final : public Prefilter {
 public:
  // The sketches must outlive the search.
  void Aim(const EdgeSketches& sketches, const Codebook& codebook, const Projected& query) {
    sketches_ = &sketches;
    screener_.Aim(codebook, query, SketchUse::kWalk);
  }

  void Prefetch(Slot node) const override { sketches_->Prefetch(node); }
  bool Screen(Slot node, float score, float threshold, Visited& visited) override;

  // The sketches that it has compared.
  uint64_t count() const { return count_; }

 private:
  const EdgeSketches* sketches_ = nullptr;
  Screener screener_;
  uint64_t count_ = 0;
};

}  // namespace sixhop
