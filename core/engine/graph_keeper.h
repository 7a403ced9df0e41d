#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "core/engine/recovery.h"
#include "core/engine/shard_context.h"
#include "core/hnsw/bulk_build.h"
#include "core/hnsw/linker.h"

namespace sixhop {

// The owner of a shard's graph. Each method is one short step of work on it, on all cores, and
// publishes its result. Upkeep decides which step is next, and runs one at a time.
class GraphKeeper {
 public:
  // Some tens of milliseconds, after which other shards and other steps get their turn.
  static constexpr size_t kNodesPerStep = 1'024;

  explicit GraphKeeper(const ShardContext& context)
      : context_(context), graph_(context.record.config.options.m) {}

  void Adopt(Recovered recovered);

  const Graph& graph() const { return graph_; }
  const Repairs& repairs() const { return repairs_; }
  // Nodes added, removed and repaired since the snapshot that was loaded.
  uint64_t changes() const { return changes_; }
  // Thread-safe.
  uint64_t distance_count() const { return distance_count_; }

  // Links some of the pending vectors.
  absl::Status LinkPending(const View& view);

  // Takes over the dead slots that no reader sees, and returns how many wait for a sweep.
  size_t CollectDead();
  // Dead nodes that stay for the sake of their copies.
  size_t kept_dead() const { return kept_dead_; }
  void SweepDead(const View& view);

  bool has_repairs() const { return !repairs_.to_relink.empty() || !repairs_.to_find.empty(); }
  void RepairSome(const View& view);
  // Connects the unreachable nodes. After many changes, also queues the remote ones for RepairSome.
  void Mend(const View& view);

  // Makes or drops the edge sketches, if they are not as the view's options and codes want them.
  bool SketchesAreStale(const View& view) const;
  absl::Status RenewSketches(const View& view);

  // Whether a rebuild would be a bulk build.
  bool CanBuildInBulk(const View& view) const;
  // Nodes inserted one by one since the last rebuild or the load.
  uint64_t inserted() const { return inserted_; }

  // The new graph replaces the old once RebuildSome has linked every vector. No sweep or reshaping
  // may run meanwhile. Nor may LinkPending, if the rebuild takes in the pending vectors.
  void BeginRebuild(const View& view, bool with_pending);
  bool rebuilding() const { return rebuild_.has_value(); }
  bool rebuild_has_pending() const { return rebuild_->with_pending; }
  absl::Status RebuildSome(const View& view);
  // The `m` of the graph that serves, or will.
  uint32_t target_m() const { return rebuild_ ? rebuild_->graph.m() : graph_.m(); }

  absl::Status Compact();

 private:
  struct Rebuild {
    Graph graph;
    bool with_pending = false;
    SpareMemory::Claim bulk_memory;
    std::unique_ptr<BulkBuild> bulk;  // Comes first.
    std::vector<Slot> slots;          // To insert.
    size_t linked = 0;
  };

  template <class Work>
  void WithLinker(Graph& graph, const View& view, Work work);
  void Publish(std::span<const Slot> linked = {});
  // Returns whether there is anything to publish.
  bool RenewStarts(const View& view);
  void InsertLater(std::vector<Slot> slots);
  absl::Status BuildSomeInBulk(const View& view);
  void CountChanges(uint64_t count);
  absl::Status Insert(Graph& graph, const View& view, std::span<const Slot> slots);

  const ShardContext& context_;
  Graph graph_;
  std::optional<EdgeSketches> sketches_;
  uint64_t inserted_ = 0;
  Bitset dead_;
  size_t dead_count_ = 0;
  size_t kept_dead_ = 0;
  Repairs repairs_;
  std::optional<Rebuild> rebuild_;
  uint64_t changes_ = 0;
  std::atomic<uint64_t> distance_count_ = 0;
};

}  // namespace sixhop
