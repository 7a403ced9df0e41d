#include "core/filter/value_index.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "absl/hash/hash.h"

namespace sixhop {
namespace {

constexpr size_t kMinBinEntries = 1'024;
// A range pays for the bitmap of each bin inside it, and for the entries of the bins at its ends.
// The sum is least near this many bins, when every slot has one value.
constexpr double kBinsPerField = 20;

// What the allocator and the B-tree add, on average.
constexpr size_t kAllocationOverheadBytes = 16;
constexpr size_t kTreeEntryBytes = 22;

// One byte past the limit tells a cut string from every operand that the index answers for.
Value Cut(const Value& value) {
  return value.is_string() ? Value::String(value.text().substr(0, kMaxIndexedStringBytes + 1))
                           : value;
}

size_t TermBytes(const Value& value) { return sizeof(Term) + value.text().size(); }

}  // namespace

ValueIndex::~ValueIndex() {
  first_terms_.slots().ForEach([&](Slot slot) { Release(first_terms_[slot]); });
  for (const auto& [slot, term] : later_terms_) Release(term);
}

size_t ValueIndex::memory_bytes() const {
  return term_bytes_ + bin_bytes_ + first_terms_.memory_bytes() +
         later_terms_.size() * kTreeEntryBytes;
}

ValueIndex::Terms ValueIndex::TermsOf(Slot slot) const {
  if (!first_terms_.slots().Contains(slot)) return {};
  Terms terms = {first_terms_[slot]};
  for (auto [entry, end] = later_terms_.equal_range(slot); entry != end; ++entry) {
    terms.push_back(entry->second);
  }
  return terms;
}

void ValueIndex::Attach(Slot slot, Term* term) {
  if (first_terms_.slots().Contains(slot)) {
    later_terms_.emplace(slot, term);
  } else {
    first_terms_.Add(slot, term);
  }
}

size_t ValueIndex::FindBin(const Value& value) const {
  return std::ranges::partition_point(bins_, [&](const Bin& bin) { return bin.last() < value; }) -
         bins_.begin();
}

void ValueIndex::Set(Slot slot, std::span<const Value> values) {
  if (const Terms old = TermsOf(slot); !old.empty()) {
    const auto same = [](const Term* term, const Value& now) { return term->value == Cut(now); };
    if (std::ranges::equal(old, values, same)) return;
    for (Term* term : old) Erase(term, slot);
    later_terms_.erase(slot);
    first_terms_.Remove(slot);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Value value = Cut(values[i]);
    if (i == 0 || value != Cut(values[i - 1])) Attach(slot, Insert(value, slot));
  }
  RebalanceIfDue();
}

bool ValueIndex::Holds(Slot slot, std::span<const Value> values) const {
  const Terms terms = TermsOf(slot);
  size_t next = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Value value = Cut(values[i]);
    if (i > 0 && value == Cut(values[i - 1])) continue;
    if (next == terms.size() || terms[next++]->value != value) return false;
  }
  return next == terms.size();
}

// Both sides are summed in their own order, because a search for each entry would miss the cache.
bool ValueIndex::IsSound() const {
  size_t balance = 0;
  for (size_t i = 0; i < bins_.size(); ++i) {
    if (i > 0 && bins_[i - 1].last() >= bins_[i].first()) return false;
    if (!bins_[i].IsSound(
            [&](const Term* term, Slot slot) { balance += absl::HashOf(term, slot); })) {
      return false;
    }
  }
  const auto take = [&](const Term* term, Slot slot) { balance -= absl::HashOf(term, slot); };
  first_terms_.slots().ForEach([&](Slot slot) { take(first_terms_[slot], slot); });
  for (const auto& [slot, term] : later_terms_) take(term, slot);
  return balance == 0;
}

Term* ValueIndex::Insert(const Value& value, Slot slot) {
  Bin& bin =
      bins_.empty() ? bins_.emplace_back() : bins_[std::min(FindBin(value), bins_.size() - 1)];
  const Bin::Position at = bin.Seek(value, slot);
  Term* term = bin.TermNear(at, value);
  if (term == nullptr) term = NewTerm(value);
  ++term->entries;
  bin_bytes_ -= bin.memory_bytes();
  bin.Insert(at, term, slot);
  bin_bytes_ += bin.memory_bytes();
  --changes_until_rebalance_;
  return term;
}

void ValueIndex::Erase(Term* term, Slot slot) {
  const auto bin = bins_.begin() + FindBin(term->value);
  bin_bytes_ -= bin->memory_bytes();
  bin->Erase(term, slot);
  if (bin->size() == 0) {
    bins_.erase(bin);
  } else {
    bin_bytes_ += bin->memory_bytes();
  }
  Release(term);
  --changes_until_rebalance_;
}

// A string's bytes follow its term, so that a comparison misses the cache once.
Term* ValueIndex::NewTerm(const Value& value) {
  term_bytes_ += TermBytes(value) + kAllocationOverheadBytes;
  char* const memory = static_cast<char*>(::operator new(TermBytes(value)));
  if (!value.is_string()) return new (memory) Term{value};
  char* const text = memory + sizeof(Term);
  std::ranges::copy(value.text(), text);
  return new (memory) Term{Value::String({text, value.text().size()})};
}

void ValueIndex::Release(Term* term) {
  if (--term->entries > 0) return;
  term_bytes_ -= TermBytes(term->value) + kAllocationOverheadBytes;
  ::operator delete(term);
}

// Splitting takes time in proportion to a bin, so it waits for changes in proportion to one.
void ValueIndex::RebalanceIfDue() {
  if (changes_until_rebalance_ > 0) return;
  const double scale =
      std::sqrt(static_cast<double>(first_terms_.size() + later_terms_.size()) * slot_limit());
  const size_t limit = std::max(kMinBinEntries, static_cast<size_t>(scale / kBinsPerField));
  changes_until_rebalance_ = limit / 8;
  for (size_t i = 0; i < bins_.size(); ++i) {
    while (bins_[i].size() > limit && bins_[i].first() != bins_[i].last()) {
      bins_.insert(bins_.begin() + i + 1, bins_[i].SplitOff());
    }
    while (i + 1 < bins_.size() && bins_[i].size() + bins_[i + 1].size() <= limit * 7 / 8) {
      bins_[i].Absorb(std::move(bins_[i + 1]));
      bins_.erase(bins_.begin() + i + 1);
    }
  }
  bin_bytes_ = 0;
  for (const Bin& bin : bins_) bin_bytes_ += bin.memory_bytes();
}

// Writers wait for this, so it goes through the entries in their order and searches for nothing.
void ValueIndex::CopyRenumbered(const ValueIndex& other, std::span<const Slot> new_slots) {
  for (const Bin& old_bin : other.bins_) {
    Bin bin;
    old_bin.ForEachValue([&](const Value& value, std::vector<Slot>& slots) {
      for (Slot& slot : slots) slot = slot < new_slots.size() ? new_slots[slot] : kNoSlot;
      std::erase(slots, kNoSlot);
      if (slots.empty()) return;
      std::ranges::sort(slots);
      Term* term = NewTerm(value);
      term->entries = slots.size();
      for (const Slot slot : slots) {
        bin.Insert(bin.end(), term, slot);
        Attach(slot, term);
      }
    });
    if (bin.size() > 0) bins_.push_back(std::move(bin));
  }
  RebalanceIfDue();
}

void ValueIndex::AddBins(const Interval& interval, Bitset& into) const {
  for (size_t i = FindBin(interval.low); i < bins_.size() && bins_[i].first() < interval.high;
       ++i) {
    bins_[i].AddWithin(interval, into);
  }
}

void ValueIndex::AddWithin(const Interval& interval, Bitset& into) const {
  if (bins_.empty() || interval.low >= interval.high) return;
  if (interval.low <= bins_.front().first() && interval.high > bins_.back().last()) {
    AddAll(first_terms_.slots(), into);
    return;
  }
  // Going by the complement costs about as much as this many bins.
  constexpr size_t kComplementBins = 4;
  const size_t covered = FindBin(interval.high) - FindBin(interval.low);
  if (!single_valued() || 2 * covered <= bins_.size() + kComplementBins) {
    AddBins(interval, into);
    return;
  }
  Bitset outside(slot_limit());
  AddBins({.high = interval.low}, outside);
  AddBins({.low = interval.high}, outside);
  const std::span<const uint64_t> present = first_terms_.slots().words();
  const std::span<const uint64_t> excluded = outside.words();
  const std::span<uint64_t> words = into.words();
  for (size_t w = 0; w < present.size(); ++w) words[w] |= present[w] & ~excluded[w];
}

void ValueIndex::AddAmong(std::span<const Value> values, Bitset& into) const {
  while (!values.empty()) {
    const size_t bin = FindBin(values.front());
    if (bin == bins_.size()) return;
    const size_t count =
        std::upper_bound(values.begin(), values.end(), bins_[bin].last()) - values.begin();
    bins_[bin].AddAmong(values.first(count), into);
    values = values.subspan(count);
  }
}

}  // namespace sixhop
