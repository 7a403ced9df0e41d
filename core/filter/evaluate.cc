#include "core/filter/evaluate.h"

#include <algorithm>
#include <functional>
#include <optional>

namespace sixhop {
namespace {

using Test = Condition::Test;

template <class Operation>
void Combine(Bitset& into, const Bitset& other, Operation operation) {
  const std::span<uint64_t> words = into.words();
  std::transform(words.begin(), words.end(), other.words().begin(), words.begin(), operation);
}

bool IsEmpty(const Bitset& set) {
  return std::ranges::all_of(set.words(), [](uint64_t word) { return word == 0; });
}

// Sets are right for live slots, and arbitrary for others until Run masks them.
class Evaluator {
 public:
  Evaluator(std::span<const ValueIndex* const> indexes, const Bitset& live, const IdScan& ids)
      : indexes_(indexes), live_(live), ids_(ids), slots_(live.size()) {
    for (const ValueIndex* index : indexes) slots_ = std::max(slots_, index->slot_limit());
  }

  Bitset Run(const Condition& root) const {
    Bitset matches = IgnoringNegation(root);
    matches.Resize(live_.size());
    Narrow(matches, root.negated, live_);
    return matches;
  }

 private:
  // Leaves in `set` the members of `by` that it has, or with `negated` those that it lacks.
  static void Narrow(Bitset& set, bool negated, const Bitset& by) {
    const uint64_t flip = negated ? ~uint64_t{0} : 0;
    Combine(set, by, [flip](uint64_t own, uint64_t other) { return (own ^ flip) & other; });
  }

  Bitset IgnoringNegation(const Condition& condition) const {
    if (condition.test == Test::kAll) return Intersection(condition.children);
    Bitset set(slots_);
    Add(condition, set);
    return set;
  }

  // For anything but kAll, and ignoring negation too.
  void Add(const Condition& condition, Bitset& into) const {
    if (condition.test == Test::kAmong) {
      AddAmong(condition.field, condition.values, into);
    } else if (condition.test == Test::kWithin) {
      AddWithin(condition.field, condition.interval, into);
    }
    for (const Condition& child : condition.children) {
      if (child.negated) {
        Combine(into, IgnoringNegation(child), [](uint64_t a, uint64_t b) { return a | ~b; });
      } else if (child.test == Test::kAll) {
        AddAll(Intersection(child.children), into);
      } else {
        Add(child, into);
      }
    }
  }

  Bitset Intersection(std::span<const Condition> conditions) const {
    if (conditions.empty()) return live_;
    std::optional<Bitset> all;
    do {
      const bool negated = conditions.front().negated;
      Bitset set = TakeNext(conditions);
      if (all) {
        Narrow(set, negated, *all);
      } else if (negated) {
        for (uint64_t& word : set.words()) word = ~word;
      }
      all = std::move(set);
    } while (!conditions.empty() && !IsEmpty(*all));
    return *std::move(all);
  }

  // Evaluates the first of some conditions that must all hold, ignoring its negation, and removes
  // it. Bounds on one field make one range, unless different values of a point could meet them.
  Bitset TakeNext(std::span<const Condition>& conditions) const {
    const Condition& first = conditions.front();
    const auto is_bound = [&](const Condition& condition) {
      return condition.test == Test::kWithin && !condition.negated &&
             condition.field == first.field;
    };
    conditions = conditions.subspan(1);
    if (!is_bound(first) || (first.field != kIdField && !indexes_[first.field]->single_valued())) {
      return IgnoringNegation(first);
    }
    Interval range = first.interval;
    for (; !conditions.empty() && is_bound(conditions[0]); conditions = conditions.subspan(1)) {
      range.low = std::max(range.low, conditions[0].interval.low);
      range.high = std::min(range.high, conditions[0].interval.high);
    }
    Bitset set(slots_);
    AddWithin(first.field, range, set);
    return set;
  }

  void AddAmong(uint32_t field, std::span<const Value> values, Bitset& into) const {
    if (field != kIdField) return indexes_[field]->AddAmong(values, into);
    for (const Value& value : values) {
      if (!value.is_string()) continue;
      ids_(value.text(), [&](std::string_view id, Slot slot) {
        if (id == value.text() && slot < slots_) into.Set(slot);
        return false;
      });
    }
  }

  void AddWithin(uint32_t field, const Interval& interval, Bitset& into) const {
    if (field != kIdField) return indexes_[field]->AddWithin(interval, into);
    if (interval.low <= Value(Value::Kind::kString) &&
        interval.high >= Value(Value::Kind::kOther)) {
      return AddAll(live_, into);
    }
    ids_(interval.low.text(), [&](std::string_view id, Slot slot) {
      if (Value::String(id) >= interval.high) return false;
      if (slot < slots_) into.Set(slot);
      return true;
    });
  }

  std::span<const ValueIndex* const> indexes_;
  const Bitset& live_;
  const IdScan& ids_;
  size_t slots_;
};

}  // namespace

Bitset EvaluateOnIndexes(const Condition& root, std::span<const ValueIndex* const> indexes,
                         const Bitset& live, const IdScan& ids) {
  return Evaluator(indexes, live, ids).Run(root);
}

}  // namespace sixhop
