#pragma once

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/btree_set.h"
#include "core/base/bitset.h"
#include "core/model/point_table.h"

namespace sixhop {

// For a loop over the ids of `rest`. A long id lies behind a pointer, so it takes two steps.
inline void PrefetchIds(const PointTable& points, std::span<const Slot> rest) {
  constexpr size_t kStepSlots = 6;
  if (rest.size() <= 2 * kStepSlots) return;
  points.Prefetch(rest[2 * kStepSlots]);
  Prefetch(points.id(rest[kStepSlots]).data());
}

// The live slots in bytewise order of id. It reads the ids from a table, which must outlive it.
class IdIndex {
 public:
  explicit IdIndex(const PointTable& points) : points_(points), entries_(Order{&points}) {}

  size_t memory_bytes() const { return entries_.size() * kBytesPerSlot; }

  // kNoSlot if there is none.
  Slot Find(std::string_view id) const {
    const auto found = entries_.find(Probe{HeadOf(id), id});
    return found == entries_.end() ? kNoSlot : found->slot;
  }

  // Fastest in ascending order of id.
  void Insert(Slot slot) { entries_.insert(entries_.end(), EntryOf(slot)); }
  void Erase(Slot slot) { entries_.erase(EntryOf(slot)); }

  // Calls visit(id, slot) from the first id that is at least `from`, until it returns false.
  template <class Visit>
  void Scan(std::string_view from, Visit visit) const {
    for (auto it = entries_.lower_bound(Probe{HeadOf(from), from}); it != entries_.end(); ++it) {
      if (!visit(points_.id(it->slot), it->slot)) return;
    }
  }

  // The first `count` of `slots` whose ids sort after `after`.
  std::vector<Slot> Ordered(const Bitset& slots, std::string_view after = {},
                            size_t count = SIZE_MAX) const {
    std::vector<Slot> ordered;
    auto it = entries_.upper_bound(Probe{HeadOf(after), after});
    for (; it != entries_.end() && ordered.size() < count; ++it) {
      if (slots.Test(it->slot)) ordered.push_back(it->slot);
    }
    return ordered;
  }

 private:
  static constexpr size_t kBytesPerSlot = 17;  // With the tree's slack.

  // An id's first bytes, padded with zeros. They settle most comparisons without a visit to the
  // table, which would miss the cache.
  using Head = std::array<char, 8>;

  struct Entry {
    Head head;
    Slot slot;
  };
  struct Probe {
    Head head;
    std::string_view id;
  };

  struct Order {
    using is_transparent = void;

    std::string_view Id(const Entry& entry) const { return points->id(entry.slot); }
    static std::string_view Id(const Probe& probe) { return probe.id; }
    template <class A, class B>
    bool operator()(const A& a, const B& b) const {
      const uint64_t first = be64toh(std::bit_cast<uint64_t>(a.head));
      const uint64_t second = be64toh(std::bit_cast<uint64_t>(b.head));
      return first != second ? first < second : Id(a) < Id(b);
    }

    const PointTable* points;
  };

  static Head HeadOf(std::string_view id) {
    Head head = {};
    id.copy(head.data(), head.size());
    return head;
  }
  Entry EntryOf(Slot slot) const { return {HeadOf(points_.id(slot)), slot}; }

  const PointTable& points_;
  absl::btree_set<Entry, Order> entries_;
};

}  // namespace sixhop
