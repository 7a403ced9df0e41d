#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "core/engine/recovery.h"
#include "core/engine/shard_context.h"
#include "core/hnsw/linker.h"

namespace sixhop {

// The owner of a shard's graph. Each method is one short step of work on it, on all cores, and
// publishes its result. Upkeep decides which step is next, and runs one at a time.
class GraphKeeper {
 public:
  explicit GraphKeeper(const ShardContext& context)
      : context_(context), graph_(context.record.config.options.m) {}

  void Adopt(Recovered recovered);

  const Graph& graph() const { return graph_; }
  // Nodes added and removed since the load, and since the snapshot before it.
  uint64_t changes() const { return changes_; }
  // Thread-safe.
  uint64_t distance_count() const { return distance_count_; }

  // Links the oldest pending vectors.
  absl::Status LinkPending(const View& view);

  // Takes over the dead slots that no reader sees, and returns how many wait for a sweep.
  size_t CollectDead();
  // Dead nodes that stay for the sake of their copies.
  size_t kept_dead() const { return kept_dead_; }
  void SweepDead(const View& view);

  // Whether nodes wait for RepairSome: those that lost most of their links, and remote ones.
  bool has_repairs() const { return !to_relink_.empty() || !to_find_.empty(); }
  void RepairSome(const View& view);
  // Connects the unreachable nodes. With `thorough`, also queues the remote ones for RepairSome.
  // Returns how many it queued.
  size_t Mend(const View& view, bool thorough);

  // The new graph replaces the old once RebuildSome has linked every vector. No sweep or compaction
  // may run meanwhile.
  void BeginRebuild(const View& view);
  bool rebuilding() const { return rebuild_.has_value(); }
  absl::Status RebuildSome(const View& view);
  // The `m` of the graph that serves, or will.
  uint32_t target_m() const { return rebuild_ ? rebuild_->graph.m() : graph_.m(); }

  absl::Status Compact();

 private:
  struct Rebuild {
    Graph graph;
    std::vector<Slot> slots;
    size_t linked = 0;
  };

  template <class Work>
  void WithLinker(Graph& graph, const View& view, Work work);
  absl::Status Insert(Graph& graph, const View& view, std::span<const Slot> slots);

  const ShardContext& context_;
  Graph graph_;
  Bitset dead_;
  size_t dead_count_ = 0;
  size_t kept_dead_ = 0;
  std::vector<Slot> to_relink_;
  std::vector<Slot> to_find_;
  std::optional<Rebuild> rebuild_;
  uint64_t changes_ = 0;
  std::atomic<uint64_t> distance_count_ = 0;
};

}  // namespace sixhop
