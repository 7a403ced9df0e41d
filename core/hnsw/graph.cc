#include "core/hnsw/graph.h"

#include "core/base/random.h"

namespace sixhop {

absl::Status Graph::Grow(size_t size) {
  while (this->size() < size) {
    Random random(this->size());
    int level = 0;
    while (level < kMaxLevel && random.Below(m()) == 0) ++level;
    SIXHOP_RETURN_IF_ERROR(Append(level));
  }
  return absl::OkStatus();
}

absl::Status Graph::Append(int level) {
  const size_t slot = size();
  const auto first_upper_list = static_cast<uint32_t>(upper_.size());
  SIXHOP_RETURN_IF_ERROR(base_.Grow(slot + 1));
  SIXHOP_RETURN_IF_ERROR(upper_.Grow(first_upper_list + level));
  SIXHOP_RETURN_IF_ERROR(with_copies_.Grow(slot / 64 + 1));
  SIXHOP_RETURN_IF_ERROR(slots_.Grow(slot + 1));
  *slots_[slot] = {first_upper_list, kNoSlot, static_cast<uint8_t>(level), Role::kAbsent};
  return absl::OkStatus();
}

void Graph::AddNode(Slot slot) const {
  slots_[slot]->role = Role::kNode;
  set_next_copy(slot, kNoSlot);
  std::atomic_ref(*with_copies_[slot / 64]) &= ~(uint64_t{1} << (slot % 64));
  for (int layer = 0; layer <= level(slot); ++layer) links(slot, layer).Assign({});
}

void Graph::AddCopy(Slot node, Slot copy) const {
  slots_[copy]->role = Role::kCopy;
  set_next_copy(copy, next_copy(node));
  set_next_copy(node, copy);
  std::atomic_ref(*with_copies_[node / 64]) |= uint64_t{1} << (node % 64);
}

void Graph::RemoveCopyAfter(Slot before) const {
  const Slot copy = next_copy(before);
  set_next_copy(before, next_copy(copy));
  slots_[copy]->role = Role::kAbsent;
}

absl::StatusOr<Graph> Graph::Renumbered(std::span<const Slot> old_slots,
                                        std::span<const Slot> new_slots) const {
  Graph graph(m());
  if (entry_ == kNoSlot) return graph;
  for (const Slot old_slot : old_slots) {
    SIXHOP_RETURN_IF_ERROR(old_slot < size() ? graph.Append(level(old_slot))
                                             : graph.Grow(graph.size() + 1));
  }
  for (const Slot old_slot : old_slots) {
    if (role(old_slot) != Role::kNode) continue;
    const Slot slot = new_slots[old_slot];
    graph.AddNode(slot);
    for (int layer = 0; layer <= level(old_slot); ++layer) {
      size_t i = 0;
      links(old_slot, layer).ForEach([&](Link link) {
        graph.links(slot, layer).Set(i++, {new_slots[link.target()], link.anchor()});
      });
    }
    for (Slot copy = old_slot; (copy = next_copy(copy)) != kNoSlot;) {
      graph.AddCopy(slot, new_slots[copy]);
    }
  }
  graph.entry_ = new_slots[entry_];
  std::vector<Slot> starts = *starts_;
  for (Slot& start : starts) start = new_slots[start];
  graph.set_starts(std::move(starts));
  return graph;
}

}  // namespace sixhop
