#include "core/filter/bin.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "core/base/rows.h"

namespace sixhop {
namespace {

constexpr uint32_t kLeafEntries = 256;

}  // namespace

void AddAll(const Bitset& from, Bitset& into) {
  const std::span<const uint64_t> words = from.words();
  std::transform(words.begin(), words.end(), into.words().begin(), into.words().begin(),
                 std::bit_or<>());
}

Bin::Leaf::Leaf() {
  slots.reserve(kLeafEntries);
  terms.reserve(kLeafEntries);
}

void Bin::Leaf::TakeTail(Leaf& other, uint32_t offset) {
  slots.insert(slots.end(), other.slots.begin() + offset, other.slots.end());
  terms.insert(terms.end(), other.terms.begin() + offset, other.terms.end());
  other.slots.resize(offset);
  other.terms.resize(offset);
}

size_t Bin::memory_bytes() const {
  constexpr size_t kLeafBytes = sizeof(Leaf) + kLeafEntries * (sizeof(Slot) + sizeof(void*));
  return leaves_.size() * kLeafBytes + bitmap_.words().size_bytes();
}

Bin::Position Bin::Seek(const Value& value, Slot slot, uint32_t from_leaf) const {
  // Runs of entries share a term, which is compared once.
  const Term* known = nullptr;
  std::weak_ordering order = std::weak_ordering::equivalent;
  const auto before = [&](const Term* term, const Slot& its_slot) {
    if (std::exchange(known, term) != term) order = term->value <=> value;
    return std::is_lt(order) || (std::is_eq(order) && slot != 0 && its_slot < slot);
  };
  const auto leaf =
      std::partition_point(leaves_.begin() + from_leaf, leaves_.end(),
                           [&](const Leaf& l) { return before(l.terms.back(), l.slots.back()); });
  if (leaf == leaves_.end()) return end();
  if (slot != 0) Prefetch(leaf->slots.data(), leaf->size() * sizeof(Slot));
  const bool one_term = leaf->terms.front() == leaf->terms.back();
  const auto found = std::ranges::partition_point(leaf->slots, [&](const Slot& each) {
    return before(leaf->terms[one_term ? 0 : &each - leaf->slots.data()], each);
  });
  return {static_cast<uint32_t>(leaf - leaves_.begin()),
          static_cast<uint32_t>(found - leaf->slots.begin())};
}

Term* Bin::TermNear(Position at, const Value& value) const {
  if (at != end() && TermAt(at)->value == value) return leaves_[at.leaf].terms[at.offset];
  if (at == Position{}) return nullptr;
  Term* previous =
      at.offset > 0 ? leaves_[at.leaf].terms[at.offset - 1] : leaves_[at.leaf - 1].terms.back();
  return previous->value == value ? previous : nullptr;
}

void Bin::Insert(Position at, Term* term, Slot slot) {
  if (leaves_.empty()) {
    leaves_.emplace_back();
  } else if (at == end()) {
    at = {at.leaf - 1, leaves_.back().size()};
  }
  Leaf& leaf = leaves_[at.leaf];
  leaf.slots.insert(leaf.slots.begin() + at.offset, slot);
  leaf.terms.insert(leaf.terms.begin() + at.offset, term);
  if (leaf.size() == kLeafEntries) {
    // Slots and timestamps mostly ascend, and leaves that are cut in half behind them stay so.
    const bool appending = at.offset > kLeafEntries / 2 && at.offset + 1 == kLeafEntries;
    SplitLeaf({at.leaf, appending ? at.offset : kLeafEntries / 2});
  }
  ++size_;
  if (slot >= bitmap_.size()) bitmap_.Resize(size_t{slot} + 1);
  bitmap_.Set(slot);
}

void Bin::Erase(const Term* term, Slot slot) {
  const Position at = Seek(term->value, slot);
  Leaf& leaf = leaves_[at.leaf];
  leaf.slots.erase(leaf.slots.begin() + at.offset);
  leaf.terms.erase(leaf.terms.begin() + at.offset);
  --size_;
  bitmap_.Reset(slot);
  if (leaf.size() == 0) {
    leaves_.erase(leaves_.begin() + at.leaf);
  } else {
    MergeIfSparse(at.leaf + 1);
  }
  MergeIfSparse(at.leaf);
}

void Bin::ForEachValue(absl::FunctionRef<void(const Value&, std::vector<Slot>&)> visit) const {
  std::vector<Slot> slots;
  for (const Leaf& leaf : leaves_) {
    for (uint32_t i = 0; i < leaf.size(); ++i) {
      slots.push_back(leaf.slots[i]);
      if (slots.size() < leaf.terms[i]->entries) continue;
      visit(leaf.terms[i]->value, slots);
      slots.clear();
    }
  }
}

bool Bin::IsSound(absl::FunctionRef<void(const Term*, Slot)> visit) const {
  Bitset slots(bitmap_.size());
  const Term* last_term = nullptr;
  Slot last_slot = 0;
  for (const Leaf& leaf : leaves_) {
    for (uint32_t i = 0; i < leaf.size(); ++i) {
      const Term* term = leaf.terms[i];
      const Slot slot = leaf.slots[i];
      const bool follows = term == last_term
                               ? last_slot < slot
                               : last_term == nullptr || last_term->value < term->value;
      if (!follows || slot >= slots.size()) return false;
      slots.Set(slot);
      visit(last_term = term, last_slot = slot);
    }
  }
  return slots == bitmap_;
}

void Bin::SplitLeaf(Position at) {
  leaves_.emplace(leaves_.begin() + at.leaf + 1);
  leaves_[at.leaf + 1].TakeTail(leaves_[at.leaf], at.offset);
}

// Merges a leaf into the one before it.
void Bin::MergeIfSparse(size_t leaf) {
  if (leaf == 0 || leaf >= leaves_.size()) return;
  if (leaves_[leaf - 1].size() + leaves_[leaf].size() > kLeafEntries * 3 / 4) return;
  leaves_[leaf - 1].TakeTail(leaves_[leaf], 0);
  leaves_.erase(leaves_.begin() + leaf);
}

Bin::Position Bin::Advance(Position at, size_t entries) const {
  entries += at.offset;
  while (at.leaf < leaves_.size() && entries >= leaves_[at.leaf].size()) {
    entries -= leaves_[at.leaf++].size();
  }
  return {at.leaf, static_cast<uint32_t>(entries)};
}

size_t Bin::Rank(Position at) const {
  size_t rank = at.offset;
  for (uint32_t leaf = 0; leaf < at.leaf; ++leaf) rank += leaves_[leaf].size();
  return rank;
}

Bin Bin::SplitOff() {
  // The cut goes before or after the middle value, whichever leaves the larger smaller part.
  const Term* middle = TermAt(Advance({}, size_ / 2));
  const size_t below = Rank(Seek(middle->value));
  const size_t above = size_ - below - middle->entries;
  const size_t kept = below >= above ? below : size_ - above;
  Position cut = Advance({}, kept);
  if (cut.offset > 0) {
    SplitLeaf(cut);
    ++cut.leaf;
  }
  Bin upper;
  std::move(leaves_.begin() + cut.leaf, leaves_.end(), std::back_inserter(upper.leaves_));
  leaves_.erase(leaves_.begin() + cut.leaf, leaves_.end());
  upper.size_ = size_ - kept;
  size_ = kept;
  upper.RedrawBitmap(bitmap_.size());
  RedrawBitmap(bitmap_.size());
  return upper;
}

void Bin::RedrawBitmap(size_t slots) {
  bitmap_ = Bitset(slots);
  AddEntries({}, end(), bitmap_);
}

void Bin::Absorb(Bin next) {
  const size_t seam = leaves_.size();
  std::ranges::move(next.leaves_, std::back_inserter(leaves_));
  MergeIfSparse(seam);
  size_ += next.size_;
  if (bitmap_.size() < next.bitmap_.size()) std::swap(bitmap_, next.bitmap_);
  AddAll(next.bitmap_, bitmap_);
}

void Bin::AddEntries(Position from, Position to, Bitset& into) const {
  uint64_t* const words = into.words().data();
  for (; from != to; from = from.leaf < to.leaf ? Position{from.leaf + 1, 0} : to) {
    const std::span<const Slot> slots = leaves_[from.leaf].slots;
    const size_t stop = from.leaf < to.leaf ? slots.size() : to.offset;
#pragma GCC unroll 4
    for (size_t i = from.offset; i < stop; ++i)
      words[slots[i] / 64] |= uint64_t{1} << slots[i] % 64;
  }
}

void Bin::AddRun(Position from, Position to, Bitset& into) const {
  // Setting one bit takes about as long as uniting this many.
  constexpr size_t kBitsPerEntry = 256;
  if (from == Position{} && to == end() && size_ * kBitsPerEntry > bitmap_.size()) {
    AddAll(bitmap_, into);
  } else {
    AddEntries(from, to, into);
  }
}

void Bin::AddWithin(const Interval& interval, Bitset& into) const {
  const Position from = interval.low <= first() ? Position{} : Seek(interval.low);
  AddRun(from, interval.high > last() ? end() : Seek(interval.high, 0, from.leaf), into);
}

void Bin::AddAmong(std::span<const Value> values, Bitset& into) const {
  // Values that follow each other make one run, which may turn out to be the whole bin.
  Position from;
  Position to;
  for (const Value& value : values) {
    if (value < TermAt(to)->value) continue;
    if (value != TermAt(to)->value) {
      AddRun(from, to, into);
      from = to = Seek(value, 0, to.leaf);
      if (value != TermAt(to)->value) continue;
    }
    to = Advance(to, TermAt(to)->entries);
  }
  AddRun(from, to, into);
}

}  // namespace sixhop
