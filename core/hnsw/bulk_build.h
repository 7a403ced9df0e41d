#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/hnsw/leaves.h"
#include "core/hnsw/linker.h"

namespace sixhop {

// Links many vectors into an empty graph at once, in short steps on all cores. Matrix products
// offer each its near neighbours, from which it chooses as an inserted node does. Those edges are
// all short, so the nodes of the upper layers are inserted as usual, and keep the long links that
// they get. Vectors that codes cannot tell from their neighbours are left over, to be inserted.
//
// No reader may see the graph, and the slots' vectors must stay as they are, until it is done.
class BulkBuild {
 public:
  // Roughly what a build takes beside the graph.
  static size_t MemoryBytes(size_t vectors, const Codebook& codebook);

  // There is at least one slot.
  BulkBuild(std::vector<Slot> slots, const Codebook& codebook)
      : slots_(std::move(slots)), codes_(codebook) {}
  BulkBuild(const BulkBuild&) = delete;

  // Works until about `deadline`. The linker's graph is the same each time.
  absl::Status Step(Linker& linker, ThreadPool& threads, Clock::time_point deadline);
  bool done() const { return phase_ == Phase::kDone; }
  // Once it is done: the slots that are not in the graph.
  std::vector<Slot> LeftOver(const Graph& graph) const;

 private:
  enum class Phase { kStart, kCode, kSplit, kOffer, kRaise, kAdmit, kChoose, kAnchor, kDone };

  // Prepares the next phase, and counts its tasks.
  absl::Status Advance(Linker& linker);
  void Run(Linker& linker, size_t task);
  // The first member with each code. The others may be copies, and are left over.
  Group DistinctMembers();
  void Admit(const Linker& linker, uint32_t member);
  void Choose(Linker& linker, uint32_t member);

  const std::vector<Slot> slots_;  // By member.
  ByteCodes codes_;
  Offers offers_;
  std::vector<uint64_t> hashes_;
  Bitset distinct_;
  std::optional<Split> split_;
  std::vector<Group> groups_;

  Phase phase_ = Phase::kStart;
  size_t tasks_ = 0;
  size_t next_task_ = 0;
};

}  // namespace sixhop
