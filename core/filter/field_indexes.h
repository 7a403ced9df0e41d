#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bitset.h"
#include "core/filter/filter.h"
#include "core/model/slot.h"

namespace sixhop {

inline constexpr size_t kMaxIndexedFields = 64;
inline constexpr size_t kMaxIndexedNameBytes = 1'024;
// A shard's indexes together take at most the first, plus the second for each slot.
inline constexpr size_t kIndexBaseBytes = size_t{32} << 20;
inline constexpr size_t kIndexBytesPerSlot = 1'024;

// Calls `visit` for each live point whose id is at least `from`, in bytewise order of id, until it
// returns false. It answers conditions on `$id`.
using IdScan = std::function<void(
    std::string_view from, const std::function<bool(std::string_view id, Slot slot)>& visit)>;

// The indexes of one shard's payload fields, which turn a filter into a set of slots.
//
// An index is first *building*: from Begin on it follows Set and Erase, while Fill gives it the
// points that were there before. Finish makes it *ready*. Memory is bounded: past the limits on
// fields or bytes, the index that has gone unused longest is dropped, and a field that cannot fit
// is left to the plain evaluator. An index in use never gives way to a new one. Begin, Fill and Set
// may all drop an index, so ask Covers under the same lock as Evaluate.
//
// Const methods may run concurrently. The others need exclusive access.
class FieldIndexes {
 public:
  FieldIndexes();
  FieldIndexes(FieldIndexes&&) noexcept;
  FieldIndexes& operator=(FieldIndexes&&) noexcept;
  ~FieldIndexes();

  // Whether every field of the filter has a ready index, and none of its strings is too long for
  // one. Counts as a use of those indexes.
  bool Covers(const Filter& filter) const;
  // The members of `live` that match. Requires Covers(filter).
  Bitset Evaluate(const Filter& filter, const Bitset& live, const IdScan& ids) const;

  // The filter's fields that have no index, ready or building, and are worth building one for.
  std::vector<std::string> Missing(const Filter& filter) const;
  // Skips the fields that have an index already, and those that there is no room for.
  void Begin(std::span<const std::string> fields);
  // Gives the building indexes a payload as it was at Begin. Ignored if the slot was Set or Erased
  // since. Points without a payload need no call.
  void Fill(Slot slot, std::string_view payload);
  void Finish();
  // Drops the building indexes.
  void Abandon();

  // Sets or replaces a slot's payload in every index. `payload` is valid, or empty for none.
  void Set(Slot slot, std::string_view payload);
  void Erase(Slot slot);

  // A copy in which slot s is new_slots[s], and kNoSlot is left out. No index may be building.
  FieldIndexes Renumbered(std::span<const Slot> new_slots) const;

  // The fields whose ready index does not hold, for the slot, just what `payload` has.
  std::vector<std::string> Disagreeing(Slot slot, std::string_view payload) const;
  // Starts loading what Disagreeing reads.
  void Prefetch(Slot slot) const;
  // Whether filters find in the field's index, if it has one, just what that holds for each slot.
  bool IsSound(std::string_view field) const;

  // The fields with a ready index, sorted.
  std::vector<std::string> fields() const;
  // Constant time for each field.
  size_t memory_bytes() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop
