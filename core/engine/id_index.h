#pragma once

#include <string_view>

#include "absl/container/btree_set.h"
#include "core/model/point_table.h"

namespace sixhop {

// The live slots in bytewise order of id. It reads the ids from a table, which must outlive it.
class IdIndex {
 public:
  explicit IdIndex(const PointTable& points) : points_(points), slots_(Order{&points}) {}

  size_t memory_bytes() const { return slots_.size() * kBytesPerSlot; }

  // kNoSlot if there is none.
  Slot Find(std::string_view id) const {
    const auto found = slots_.find(id);
    return found == slots_.end() ? kNoSlot : *found;
  }

  // Fastest in ascending order of id.
  void Insert(Slot slot) { slots_.insert(slots_.end(), slot); }
  void Erase(Slot slot) { slots_.erase(slot); }

  // Calls visit(id, slot) from the first id that is at least `from`, until it returns false.
  template <class Visit>
  void Scan(std::string_view from, Visit visit) const {
    for (auto it = slots_.lower_bound(from); it != slots_.end(); ++it) {
      if (!visit(points_.id(*it), *it)) return;
    }
  }

 private:
  static constexpr size_t kBytesPerSlot = 6;  // With the tree's slack.

  struct Order {
    using is_transparent = void;

    std::string_view Key(Slot slot) const { return points->id(slot); }
    std::string_view Key(std::string_view id) const { return id; }
    template <class A, class B>
    bool operator()(A a, B b) const {
      return Key(a) < Key(b);
    }

    const PointTable* points;
  };

  const PointTable& points_;
  absl::btree_set<Slot, Order> slots_;
};

}  // namespace sixhop
