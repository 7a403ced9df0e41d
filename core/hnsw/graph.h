#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/rows.h"
#include "core/model/limits.h"
#include "core/model/slot.h"

namespace sixhop {

// An edge: its target, and whether it is the target's *anchor*. Every node has an anchor from a
// near node, and pruning never drops one, so outliers stay reachable.
class Link {
 public:
  constexpr Link() = default;  // The end of a list. Its target is above every slot.
  Link(Slot target, bool anchor) : bits_(target << 1 | static_cast<uint32_t>(anchor)) {}

  bool end() const { return bits_ == ~uint32_t{0}; }
  Slot target() const { return bits_ >> 1; }
  bool anchor() const { return (bits_ & 1) != 0; }

 private:
  uint32_t bits_ = ~uint32_t{0};
};

inline constexpr size_t kMaxLinks = size_t{2} * kMaxM;

// One node's links in one layer, as they lie in the graph.
class LinkList {
 public:
  LinkList(Link* links, size_t capacity) : links_(links), capacity_(capacity) {}

  size_t capacity() const { return capacity_; }
  Link operator[](size_t i) const {
    return std::atomic_ref(links_[i]).load(std::memory_order_acquire);
  }

  template <class Visit>
  void ForEach(Visit visit) const {
    for (size_t i = 0; i < capacity_; ++i) {
      const Link link = (*this)[i];
      if (link.end()) return;
      visit(link);
    }
  }

  void Set(size_t i, Link link) const {
    std::atomic_ref(links_[i]).store(link, std::memory_order_release);
  }
  void Assign(std::span<const Link> links) const {
    for (size_t i = 0; i < capacity_; ++i) Set(i, i < links.size() ? links[i] : Link());
  }

  void Prefetch() const { sixhop::Prefetch(links_, capacity_ * sizeof(Link)); }

 private:
  Link* links_;
  size_t capacity_;
};

// An HNSW graph over slots, in flat arrays. A slot is absent, a node, or a *copy*: a vector equal
// to a node's, which hangs in a chain off that node, because equal nodes would form a trap.
//
// Invariants: a link in a layer leads to a node of at least that level. A slot's level never
// changes, not even when the slot is reused.
//
// Publishing: one owner changes the graph. Readers take a copy of the handle, which fixes size()
// and entry(), and shares the arrays under the rules of Rows. They see each link change atomically,
// may meet a list halfway between two states, and must pass over links at or beyond size(). A
// node's vector and lists are complete before the first link to it is stored. A removed node keeps
// its lists, so its slot may be reused only after older readers have left. Roles are the owner's.
class Graph {
 public:
  enum class Role : uint8_t { kAbsent, kNode, kCopy };
  static constexpr int kMaxLevel = 15;

  explicit Graph(uint32_t m) : base_(2 * m), upper_(m) {}

  uint32_t m() const { return upper_.width(); }
  size_t size() const { return slots_.size(); }
  size_t memory_bytes() const { return slots_.bytes() + base_.bytes() + upper_.bytes(); }

  // Both add absent slots: with drawn levels up to `size`, or one with the given level.
  absl::Status Grow(size_t size);
  absl::Status Append(int level);

  // kNoSlot if there is no node. Otherwise one of the highest.
  Slot entry() const { return entry_; }
  void set_entry(Slot entry) { entry_ = entry; }

  // Nodes from which a search of the base layer sets out too. Readers' handles fix them.
  std::span<const Slot> starts() const { return *starts_; }
  void set_starts(std::vector<Slot> nodes) {
    starts_ = std::make_shared<std::vector<Slot>>(std::move(nodes));
  }

  int level(Slot slot) const { return slots_[slot]->level; }
  Role role(Slot slot) const { return slot < size() ? slots_[slot]->role : Role::kAbsent; }
  LinkList links(Slot slot, int layer) const {
    if (layer == 0) return {base_[slot], base_.width()};
    return {upper_[slots_[slot]->first_upper_list + layer - 1], upper_.width()};
  }

  // Bit i says whether node 64 * word + i may have copies, without a visit to the node.
  uint64_t may_have_copies(size_t word) const {
    return std::atomic_ref(*with_copies_[word]).load(std::memory_order_relaxed);
  }
  // The first copy of a node, or the one after a copy. kNoSlot at the end of the chain.
  Slot next_copy(Slot slot) const {
    return std::atomic_ref(slots_[slot]->next_copy).load(std::memory_order_acquire);
  }

  // Makes an absent slot a node without links or copies.
  void AddNode(Slot slot) const;
  // One thread at a time may change a node's chain.
  void AddCopy(Slot node, Slot copy) const;
  // Removes the copy that follows `before` in its chain.
  void RemoveCopyAfter(Slot before) const;
  // No link may lead to the node any more, and it must have no copies.
  void RemoveNode(Slot node) const { slots_[node]->role = Role::kAbsent; }

  // The same graph with slot old_slots[s] as slot s; `new_slots` is the inverse. Every node and
  // copy must be among them.
  absl::StatusOr<Graph> Renumbered(std::span<const Slot> old_slots,
                                   std::span<const Slot> new_slots) const;

 private:
  struct SlotInfo {
    uint32_t first_upper_list;
    Slot next_copy;
    uint8_t level;
    Role role;
  };

  void set_next_copy(Slot slot, Slot next) const {
    std::atomic_ref(slots_[slot]->next_copy).store(next, std::memory_order_release);
  }

  Rows<SlotInfo> slots_;
  Rows<uint64_t> with_copies_;
  Rows<Link> base_;
  Rows<Link> upper_;
  Slot entry_ = kNoSlot;
  std::shared_ptr<const std::vector<Slot>> starts_ = std::make_shared<std::vector<Slot>>();
};

}  // namespace sixhop
