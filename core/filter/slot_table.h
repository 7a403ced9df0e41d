#pragma once

#include <bit>
#include <cstddef>
#include <vector>

#include "core/base/bitset.h"
#include "core/base/rows.h"
#include "core/model/slot.h"

namespace sixhop {

// A value for each of some slots. Finding one misses the cache about as seldom as in a flat array,
// while a slot without one takes under two bits: each group of slots packs its values in order.
template <class T>
class SlotTable {
 public:
  // Its size is above every slot that was ever added.
  const Bitset& slots() const { return slots_; }
  size_t size() const { return size_; }
  size_t memory_bytes() const {
    return slots_.words().size_bytes() + groups_.size() * sizeof(Group) + capacity_ * kValueBytes;
  }

  void Prefetch(Slot slot) const {
    if (!slots_.Contains(slot)) return;
    sixhop::Prefetch(static_cast<const void*>(&groups_[slot / kGroupSlots][Rank(slot)]));
  }

  // These two require that the slot has a value, and Add that it has none.
  T operator[](Slot slot) const { return groups_[slot / kGroupSlots][Rank(slot)]; }

  void Remove(Slot slot) {
    Group& group = groups_[slot / kGroupSlots];
    capacity_ -= group.capacity();
    group.erase(group.begin() + Rank(slot));
    if (group.size() <= group.capacity() / 3) group.shrink_to_fit();
    capacity_ += group.capacity();
    slots_.Reset(slot);
    --size_;
  }

  void Add(Slot slot, T value) {
    if (slot >= slots_.size()) {
      slots_.Resize(size_t{slot} + 1);
      groups_.resize(slot / kGroupSlots + 1);
    }
    Group& group = groups_[slot / kGroupSlots];
    capacity_ -= group.capacity();
    group.insert(group.begin() + Rank(slot), value);
    capacity_ += group.capacity();
    slots_.Set(slot);
    ++size_;
  }

 private:
  using Group = std::vector<T>;
  static constexpr size_t kGroupSlots = 256;
  static constexpr size_t kValueBytes = sizeof(T);

  // The number of slots before it in its group that have a value.
  size_t Rank(Slot slot) const {
    const std::span<const uint64_t> words = slots_.words();
    size_t rank = std::popcount(words[slot / 64] & ((uint64_t{1} << slot % 64) - 1));
    for (size_t w = (slot - slot % kGroupSlots) / 64; w < slot / 64; ++w) {
      rank += std::popcount(words[w]);
    }
    return rank;
  }

  Bitset slots_;
  std::vector<Group> groups_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace sixhop
