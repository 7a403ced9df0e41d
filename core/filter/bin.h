#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/bitset.h"
#include "core/filter/value.h"
#include "core/model/slot.h"

namespace sixhop {

// A distinct value of an indexed field, which all its entries share.
struct Term {
  Value value;
  uint32_t entries = 0;
};

// Adds the members of `from` to `into`, which is at least as large.
void AddAll(const Bitset& from, Bitset& into);

// The entries (value, slot) of one stretch of a field's values, in two forms: sorted, to pick some
// of them, and as a bitmap of their slots, to take them all at once. It does not own the terms.
class Bin {
 public:
  // Of an entry, or {number of leaves, 0} for the end.
  struct Position {
    uint32_t leaf = 0;
    uint32_t offset = 0;

    bool operator==(const Position&) const = default;
  };

  size_t size() const { return size_; }
  size_t memory_bytes() const;
  // These two require size() > 0.
  const Value& first() const { return leaves_.front().terms.front()->value; }
  const Value& last() const { return leaves_.back().terms.back()->value; }

  Position end() const { return {static_cast<uint32_t>(leaves_.size()), 0}; }
  // The first entry that is not before (value, slot), from the leaf `from_leaf` on.
  Position Seek(const Value& value, Slot slot = 0, uint32_t from_leaf = 0) const;
  // The term for `value`, or null if it has no entry. `at` is what Seek gave for it.
  Term* TermNear(Position at, const Value& value) const;
  // `at` is what Seek gave for the new entry.
  void Insert(Position at, Term* term, Slot slot);
  // Takes the slot out of the bitmap too, so its other entries here must be erased as well.
  void Erase(const Term* term, Slot slot);

  // Calls `visit` with each value, in order, and a list of its slots that it may change.
  void ForEachValue(absl::FunctionRef<void(const Value&, std::vector<Slot>&)> visit) const;

  // Whether the entries are in order, and the bitmap has just their slots. Calls `visit` with each.
  bool IsSound(absl::FunctionRef<void(const Term*, Slot)> visit) const;

  // Moves about the upper half to a new bin, keeping equal values together. Requires two values.
  Bin SplitOff();
  // Takes over the entries of the next bin.
  void Absorb(Bin next);

  // These two add the slots of some entries to `into`, which must be able to hold every slot.
  void AddWithin(const Interval& interval, Bitset& into) const;
  // `values` is sorted, and none lies above last().
  void AddAmong(std::span<const Value> values, Bitset& into) const;

 private:
  // Never empty. Slots lie apart from terms, because a search reads long runs of slots alone.
  struct Leaf {
    Leaf();
    uint32_t size() const { return slots.size(); }
    // Appends the entries of `other` from `offset` on, and removes them there.
    void TakeTail(Leaf& other, uint32_t offset);

    std::vector<Slot> slots;
    std::vector<Term*> terms;
  };

  const Term* TermAt(Position at) const { return leaves_[at.leaf].terms[at.offset]; }
  Position Advance(Position at, size_t entries) const;
  size_t Rank(Position at) const;
  void SplitLeaf(Position at);
  void MergeIfSparse(size_t leaf);
  void AddEntries(Position from, Position to, Bitset& into) const;
  void AddRun(Position from, Position to, Bitset& into) const;
  void RedrawBitmap(size_t slots);

  std::vector<Leaf> leaves_;
  size_t size_ = 0;
  Bitset bitmap_;
};

}  // namespace sixhop
