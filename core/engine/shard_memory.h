#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/fair_shared_mutex.h"
#include "core/engine/contents.h"
#include "core/engine/reclaimer.h"
#include "core/engine/view.h"
#include "core/model/store.h"

namespace sixhop {

// A view, and the store as it was at the view's position.
struct Reading {
  std::shared_ptr<const View> view;
  std::shared_ptr<const ShardSnapshot> stored;  // Null if not asked for, or there is no payload.

  // One for each slot, empty where there is none.
  absl::StatusOr<std::vector<std::string>> Payloads(std::span<const Slot> slots,
                                                    Reuse reuse = Reuse::kUnlikely) const;

  // Visits the slots, which are in order of id, in one pass over the payloads from the first to the
  // last. A payload is empty where the pass met none. A visitor's error ends it and is returned.
  using PayloadVisitor = absl::FunctionRef<absl::Status(Slot, std::string_view payload)>;
  absl::Status PassOver(std::span<const Slot> slots, PayloadVisitor visit) const;
};

// A shard's memory, and the publishing of it to readers.
//
// The writer owns the contents, and upkeep owns the graph. Each changes its part of the newest
// view, so neither waits for the other. Readers take the newest view and hold no lock afterwards.
//
// Locks, in the order in which they are taken:
//   write_mutex   is held from resolving a write to publishing it, across the sync. Readers never
//                 take it.
//   index_mutex   is held briefly: shared to look up ids or evaluate a filter, and exclusively to
//                 change the ids or the field indexes. Under it, both agree with the newest view.
// Changing the contents takes both, except that free slots and the growth of the vectors need only
// the first, and field indexes only the second.
class ShardMemory {
 public:
  ShardMemory(Store& store, ShardId shard, const CollectionConfig& config);

  std::mutex write_mutex;
  FairSharedMutex index_mutex;
  Contents& contents() { return *contents_; }

  std::shared_ptr<const View> view();
  // NOT_FOUND once the shard is closed.
  absl::StatusOr<Reading> Read(bool with_payloads);
  void Close();
  absl::Status CheckOpen();

  // For the writer. From BeginCommit until Publish or AbortCommit the store may be ahead of memory,
  // so readers get the snapshot that BeginCommit took.
  void BeginCommit();
  void AbortCommit();
  // Set while a failed commit has slots reserved, and may yet be published.
  std::atomic<bool> unsettled = false;
  // Makes the contents the newest view.
  void Publish(std::span<const Slot> added_vectors, std::vector<Slot> died);
  std::vector<Slot> TakeFree();

  // For upkeep. The graph now holds these pending slots, given in the order of the queue.
  void PublishGraph(const Graph& graph, const std::optional<EdgeSketches>& sketches,
                    std::span<const Slot> linked = {});
  // The graph now lacks these dead slots.
  void PublishSweep(const Graph& graph, const std::optional<EdgeSketches>& sketches,
                    const Bitset& swept);
  // The graph is a new one, with every live slot that the old one had and some that were pending.
  void PublishRebuild(const Graph& graph);
  std::vector<Slot> TakeUnseen();
  bool readers_hold_slots();
  // Starts a new numbering of slots. Requires write_mutex.
  void Replace(std::unique_ptr<Contents> contents, const Graph& graph,
               std::span<const Slot> pending);

  void PublishOptions(const CollectionOptions& options);

 private:
  template <class Edit>
  void Update(Edit edit);

  Store& store_;
  const ShardId shard_;
  const absl::Status dropped_;
  std::unique_ptr<Contents> contents_;

  std::mutex view_mutex_;  // Guards the members below. Taken last.
  std::shared_ptr<const View> view_;
  std::shared_ptr<const ShardSnapshot> before_commit_;
  Reclaimer reclaimer_;
  bool closed_ = false;
};

}  // namespace sixhop
