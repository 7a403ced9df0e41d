#include "core/filter/filter.h"

#include <algorithm>

#include "core/filter/field_values.h"
#include "core/filter/tree.h"

namespace sixhop {
namespace {

// Both are sorted. Takes time in proportion to the shorter.
bool Overlap(std::span<const Value> few, std::span<const Value> many) {
  if (few.size() > many.size()) std::swap(few, many);
  return std::ranges::any_of(
      few, [&](const Value& value) { return std::binary_search(many.begin(), many.end(), value); });
}

bool Holds(const Condition& condition, const Value& id, const FieldValues& fields) {
  const auto holds = [&](const Condition& child) { return Holds(child, id, fields); };
  const auto values = [&] {
    return condition.field == kIdField ? std::span(&id, 1) : fields[condition.field];
  };
  bool result = false;
  switch (condition.test) {
    case Condition::Test::kAll:
      result = std::ranges::all_of(condition.children, holds);
      break;
    case Condition::Test::kAny:
      result = std::ranges::any_of(condition.children, holds);
      break;
    case Condition::Test::kAmong:
      result = Overlap(values(), condition.values);
      break;
    case Condition::Test::kWithin: {
      const std::span<const Value> sorted = values();
      const auto first = std::lower_bound(sorted.begin(), sorted.end(), condition.interval.low);
      result = first != sorted.end() && *first < condition.interval.high;
      break;
    }
  }
  return result != condition.negated;
}

}  // namespace

bool Filter::empty() const {
  return tree_->root.test == Condition::Test::kAll && tree_->root.children.empty();
}

std::span<const std::string> Filter::fields() const { return tree_->fields; }

bool Filter::Matches(std::string_view id, std::string_view payload) const {
  std::call_once(tree_->paths_made, [&] { tree_->paths.emplace(tree_->fields); });
  return Holds(tree_->root, Value::String(id), FieldValues(*tree_->paths, payload));
}

}  // namespace sixhop
