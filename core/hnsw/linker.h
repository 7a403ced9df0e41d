#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "core/base/bitset.h"
#include "core/hnsw/graph.h"
#include "core/hnsw/prune.h"

namespace sixhop {

// Gives nodes their links by searching the graph, for its owner. Calls for different slots may run
// concurrently with each other, and with readers. The vectors cover every slot of the graph.
class Linker {
 public:
  Linker(Graph& graph, const VectorTable& vectors, uint32_t ef_construction)
      : graph_(graph), vectors_(vectors), ef_construction_(ef_construction) {}

  // Makes an absent slot a node, or a copy if a node with its vector is found.
  void Insert(Slot slot) { Insert(slot, ef_construction_); }
  void Insert(Slot slot, uint32_t ef);
  // Finds a node more neighbours, as if it were new.
  void Relink(Slot node);

  // For a bulk build, while no other call changes this node. It chooses the node's base links among
  // those that it has and the candidates, which have distinct targets and are used up.
  void ChooseAmong(Slot node, std::vector<Candidate>& candidates);
  // Anchors a node at the first of its links that has room, which after ChooseAmong is the nearest.
  void AnchorAtFirstLink(Slot node);

  // Anchors a node at the nearest of its own neighbours that has room. Returns whether one had.
  bool AnchorAtNeighbour(Slot node);
  // Gives a node more anchors if a small search for it misses it.
  void AnchorIfLost(Slot node);
  // Anchors a node at a member of `reachable`, a near one if any has room.
  void AnchorAmong(Slot node, const Bitset& reachable);

  Graph& graph() const { return graph_; }
  const VectorTable& vectors() const { return vectors_; }

  // From now on, notes the slots whose base links change, or that leave the graph.
  void TrackChanges() { changed_.Resize(graph_.size()); }
  void NoteChange(Slot slot);
  const Bitset& changed() const { return changed_; }

  // The distances computed through this linker, and those that others have added.
  uint64_t distance_count() const { return distance_count_; }
  void AddDistances(uint64_t count) { distance_count_ += count; }

 private:
  class Work;
  static constexpr size_t kListLocks = 512;

  Slot Entry();
  // Fills the work's candidates for the slot's layers, up to `top_layer`.
  void FindNeighbours(Work& work, Slot slot, Slot entry, int top_layer, uint32_t ef);
  void Connect(Work& work, Slot node, int top_layer);
  // Adds a link, and prunes the list if it is full. Returns false if it has no room for an anchor.
  bool AddLink(Work& work, Slot from, int layer, Link link);
  bool AnchorAtFirst(Work& work, Slot node, std::span<const Candidate> sorted);

  Graph& graph_;
  const VectorTable& vectors_;
  const uint32_t ef_construction_;
  std::atomic<uint64_t> distance_count_ = 0;
  Bitset changed_;
  std::mutex entry_mutex_;                         // Guards the graph's entry.
  std::array<std::mutex, kListLocks> list_locks_;  // By slot: its lists and its chain of copies.
};

}  // namespace sixhop
