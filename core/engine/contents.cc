#include "core/engine/contents.h"

namespace sixhop {

absl::Status Contents::Grow(size_t size) {
  SIXHOP_RETURN_IF_ERROR(points.Grow(size));
  live.Resize(points.size());
  searchable.Resize(points.size());
  payload_hashes.resize(points.size());
  return absl::OkStatus();
}

void Contents::Apply(const SlotChange& change) {
  const bool moved = change.old_slot != change.new_slot;
  if (const Slot slot = change.old_slot; slot != kNoSlot) {
    ++stale_rows;
    payload_count -= static_cast<uint64_t>(payload_hashes[slot] != 0);
    if (moved) {
      const auto had_vector = static_cast<uint64_t>(searchable.Test(slot));
      vector_count -= had_vector;
      vector_changes += had_vector;
      ids.Erase(slot);
      fields.Erase(slot);
      live.Reset(slot);
      searchable.Reset(slot);
    }
  }
  if (const Slot slot = change.new_slot; slot != kNoSlot) {
    payload_hashes[slot] = change.payload_hash;
    payload_count += static_cast<uint64_t>(change.payload_hash != 0);
    payload_sizes.Add(change.payload);
    fields.Set(slot, change.payload);
    if (moved) {
      vector_count += static_cast<uint64_t>(change.has_vector);
      vector_changes += static_cast<uint64_t>(change.has_vector);
      ids.Insert(slot);
      live.Set(slot);
      if (change.has_vector) searchable.Set(slot);
    }
  }
}

PointSet Contents::Freeze() const {
  const auto frozen_live = std::make_shared<const Bitset>(live);
  return {.points = points,
          .vectors = vectors,
          .live = frozen_live,
          .searchable = vector_count == state.row_count
                            ? frozen_live
                            : std::make_shared<const Bitset>(searchable),
          .point_count = state.row_count,
          .vector_count = vector_count,
          .payload_count = payload_count,
          .mean_payload_bytes = payload_sizes.mean_bytes(),
          .memory_bytes = points.memory_bytes() + vectors.memory_bytes() + ids.memory_bytes() +
                          payload_hashes.size() * sizeof(uint64_t),
          .vector_changes = vector_changes,
          .stale_rows = stale_rows};
}

Bitset Contents::Evaluate(const Filter& filter, const View& newest) const {
  return fields.Evaluate(filter, *newest.live, [&](std::string_view from, const auto& visit) {
    ids.Scan(from, [&](std::string_view id, Slot slot) { return visit(id, slot); });
  });
}

absl::StatusOr<std::unique_ptr<Contents>> Contents::Renumbered(std::span<const Slot> old_slots,
                                                               std::span<const Slot> new_slots,
                                                               VectorTable table) const {
  auto copy = std::make_unique<Contents>(std::move(table));
  SIXHOP_RETURN_IF_ERROR(copy->vectors.Grow(old_slots.size()));
  SIXHOP_RETURN_IF_ERROR(copy->Grow(old_slots.size()));
  for (Slot slot = 0; slot < old_slots.size(); ++slot) {
    const Slot old_slot = old_slots[slot];
    copy->points.Put(slot, points.id(old_slot), points.version(old_slot));
    copy->payload_hashes[slot] = payload_hashes[old_slot];
    if (live.Test(old_slot)) copy->live.Set(slot);
    if (searchable.Test(old_slot)) copy->searchable.Set(slot);
    // A slot that is not live is a dead node, whose vector walks still score.
    if (searchable.Test(old_slot) || !live.Test(old_slot)) {
      copy->vectors.CopyRow(slot, vectors, old_slot);
    }
  }
  SIXHOP_RETURN_IF_ERROR(vectors.status());
  ids.Scan({}, [&](std::string_view, Slot old_slot) {
    copy->ids.Insert(new_slots[old_slot]);
    return true;
  });
  copy->fields = fields.Renumbered(new_slots);
  copy->state = state;
  copy->vector_count = vector_count;
  copy->payload_count = payload_count;
  copy->payload_sizes = payload_sizes;
  copy->vector_changes = vector_changes;
  copy->stale_rows = stale_rows;
  return copy;
}

}  // namespace sixhop
