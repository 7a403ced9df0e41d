#pragma once

#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
#include "core/base/bitset.h"
#include "core/filter/bin.h"
#include "core/filter/slot_table.h"
#include "core/filter/value.h"
#include "core/model/slot.h"

namespace sixhop {

// Longer strings are indexed by their beginning, which answers exactly for operands up to this.
inline constexpr size_t kMaxIndexedStringBytes = 512;

// The index of one field: its entries (value, slot) in order, cut between values into a few dozen
// bins of similar size. A condition unites the bitmaps of the bins that it covers and sets single
// bits only for those that it cuts, so its cost does not depend on the number of distinct values.
//
// Const methods may run concurrently.
class ValueIndex {
 public:
  ValueIndex() = default;
  ValueIndex(const ValueIndex&) = delete;
  ValueIndex& operator=(const ValueIndex&) = delete;
  ~ValueIndex();

  // Replaces a slot's values. They are sorted and distinct, and none means that it has no entry.
  void Set(Slot slot, std::span<const Value> values);
  // Gives this empty index the entries of `other`, in which slot s becomes new_slots[s].
  void CopyRenumbered(const ValueIndex& other, std::span<const Slot> new_slots);

  // These two add to `into`, whose size is at least slot_limit(), the slots with a matching value.
  void AddWithin(const Interval& interval, Bitset& into) const;
  // `values` is sorted and distinct.
  void AddAmong(std::span<const Value> values, Bitset& into) const;

  // Whether the slot has just the values that Set would give it.
  bool Holds(Slot slot, std::span<const Value> values) const;
  void Prefetch(Slot slot) const { first_terms_.Prefetch(slot); }
  // Whether the bins are in order, and hold just the slots' values.
  bool IsSound() const;

  // Every slot is below this.
  size_t slot_limit() const { return first_terms_.slots().size(); }
  // Whether no slot has two values.
  bool single_valued() const { return later_terms_.empty(); }
  size_t memory_bytes() const;

 private:
  using Terms = absl::InlinedVector<Term*, 4>;

  Terms TermsOf(Slot slot) const;
  // A slot's terms come in order.
  void Attach(Slot slot, Term* term);
  // The first bin that reaches up to `value`, or the number of bins.
  size_t FindBin(const Value& value) const;
  void AddBins(const Interval& interval, Bitset& into) const;
  Term* Insert(const Value& value, Slot slot);
  void Erase(Term* term, Slot slot);
  Term* NewTerm(const Value& value);
  void Release(Term* term);
  void RebalanceIfDue();

  // None is empty, and equal values share one.
  std::vector<Bin> bins_;
  // Each slot's values, in order: the first, and any others. These references own the terms.
  SlotTable<Term*> first_terms_;
  absl::btree_multimap<Slot, Term*> later_terms_;
  size_t term_bytes_ = 0;
  size_t bin_bytes_ = 0;
  ptrdiff_t changes_until_rebalance_ = 0;
};

}  // namespace sixhop
