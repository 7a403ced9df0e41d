#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/engine/selection.h"
#include "core/model/write.h"

namespace sixhop {

// A write whose shape is valid.
struct WriteRequest {
  std::span<const Operation> operations;
  std::vector<std::optional<Filter>> filters;  // One for each operation.
  const Cancellation& cancellation;
};

// Checks the shape of a write, and returns WriteRequest::filters.
absl::StatusOr<std::vector<std::optional<Filter>>> CheckWrite(std::span<const Operation> operations,
                                                              uint32_t dimension, Metric metric);

// Resolves writes into the final state of each point that they touch, with each operation seeing
// those before it. It changes nothing itself. The caller holds write_mutex, and keeps the requests
// alive, for as long as this lives.
//
// The rows and their versions depend on the requests and their order alone: not on slots, nor on
// which requests share a Staging. That is what makes replicas agree.
class Staging {
 public:
  struct Entry {
    std::string_view id;
    Slot old_slot = kNoSlot;
    bool exists = false;
    std::optional<std::span<const float>> vector;  // Unset while it keeps the stored one.
    uint64_t version = 0;                          // Of that vector.
    std::string_view payload;
    size_t operation = 0;  // The last one that changed it, counted from 1.
  };

  Staging(ShardMemory& memory, const Selecting& selecting)
      : memory_(memory),
        selecting_(selecting),
        view_(memory.view()),
        last_version_(memory.contents().state.last_version) {}

  // Returns how many points each operation changes. A refused request leaves no trace.
  absl::StatusOr<std::vector<uint64_t>> Add(const WriteRequest& request);

  std::span<const Entry> entries() const { return entries_; }
  uint64_t last_version() const { return last_version_; }

 private:
  // The points that an operation selects: staged ones by index, and the others by slot.
  struct Selected {
    std::vector<uint32_t> staged;
    std::vector<Slot> stored;
  };

  absl::StatusOr<uint64_t> Resolve(const Operation& operation, const std::optional<Filter>& filter,
                                   const Cancellation& cancellation);
  absl::StatusOr<uint64_t> Store(const Upsert& upsert);
  bool HasVector(const Entry& entry, std::span<const float> vector) const;
  absl::Status Patch(Selected selected, std::string_view patch, const Cancellation& cancellation);
  absl::StatusOr<Selected> Select(const Selector& selector, const std::optional<Filter>& filter,
                                  const Cancellation& cancellation);

  // The staged points that exist and match.
  Bitset MatchStaged(const Filter& filter, const Bitset& existing);

  // Both return an entry for the current operation to change.
  Entry& Edit(size_t index);
  Entry& Stage(std::string_view id, Slot old_slot);

  ShardMemory& memory_;
  const Selecting& selecting_;
  const std::shared_ptr<const View> view_;  // Keeps stored ids and vectors in place.

  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string_view, size_t> index_of_;
  std::deque<std::string> patched_;
  size_t operation_ = 0;
  uint64_t last_version_;
  // By index of entry, so that a batch of many filters reads each staged payload once.
  FieldIndexes staged_fields_;
  std::vector<size_t> unindexed_;

  // Of the current request.
  std::vector<std::pair<size_t, Entry>> undo_;
  size_t first_entry_ = 0;
  size_t earlier_operations_ = 0;
  size_t patched_bytes_ = 0;
};

}  // namespace sixhop
