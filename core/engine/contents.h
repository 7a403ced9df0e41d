#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/engine/id_index.h"
#include "core/engine/view.h"
#include "core/filter/field_indexes.h"
#include "core/model/store.h"

namespace sixhop {

// What becomes of one point in memory. A new vector gets a new slot; a new payload keeps the old.
struct SlotChange {
  Slot old_slot = kNoSlot;  // kNoSlot for a new point.
  Slot new_slot = kNoSlot;  // kNoSlot for a deleted one.
  bool has_vector = false;  // Of a new slot.
  std::string_view payload;
  uint64_t payload_hash = 0;
};

struct PayloadSizes {
  void Add(std::string_view payload) {
    count += static_cast<uint64_t>(!payload.empty());
    bytes += payload.size();
  }
  uint64_t mean_bytes() const { return count == 0 ? 0 : bytes / count; }

  uint64_t count = 0;
  uint64_t bytes = 0;
};

// The newest state of a shard's points, from which views are taken. ShardMemory says which locks
// guard it.
struct Contents {
  explicit Contents(VectorTable table) : vectors(std::move(table)) {}
  Contents(const Contents&) = delete;

  // Adds slots up to `size`, after `vectors` has grown. They are neither live nor free.
  absl::Status Grow(size_t size);
  // The new slot already holds its id, version and vector.
  void Apply(const SlotChange& change);

  PointSet Freeze() const;
  // The slots of the newest view that match. Requires fields.Covers(filter).
  Bitset Evaluate(const Filter& filter, const View& newest) const;

  // A copy with slot old_slots[s] as slot s; `new_slots` is the inverse. No slot of it is free.
  // Its vectors go in `table`, which is empty and has the same codebook.
  absl::StatusOr<std::unique_ptr<Contents>> Renumbered(std::span<const Slot> old_slots,
                                                       std::span<const Slot> new_slots,
                                                       VectorTable table) const;

  ShardState state;
  PointTable points;
  VectorTable vectors;
  IdIndex ids{points};
  FieldIndexes fields;
  Bitset live;
  Bitset searchable;
  std::vector<uint64_t> payload_hashes;
  std::vector<Slot> free_slots;

  uint64_t vector_count = 0;
  uint64_t payload_count = 0;
  PayloadSizes payload_sizes;
  uint64_t vector_changes = 0;
  uint64_t stale_rows = 0;
};

}  // namespace sixhop
