// A filter after parsing. Every operator comes down to two tests on a field's values, so that the
// plain evaluator and the indexes have little to disagree on.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/filter/field_values.h"
#include "core/filter/value.h"

namespace sixhop {

// In place of a field's number, for `$id`.
inline constexpr uint32_t kIdField = ~uint32_t{0};

struct Condition {
  enum class Test : uint8_t {
    kAll,     // All of `children` hold. With none, the condition is true.
    kAny,     // One of `children` holds. With none, it is false.
    kAmong,   // One of the field's values is among `values`.
    kWithin,  // One of the field's values lies in `interval`.
  };

  Test test = Test::kAll;
  bool negated = false;
  uint32_t field = 0;  // Into FilterTree::fields, or kIdField.
  Interval interval;
  std::vector<Value> values;  // Sorted and distinct.
  std::vector<Condition> children;
};

struct FilterTree {
  // Constants are folded, so only the root can be a kAll or kAny without children.
  Condition root;
  std::vector<std::string> fields;
  // The bytes of the string operands. It is reserved once, and never moves.
  std::string strings;
  // Of the operands for payload fields.
  size_t longest_string_bytes = 0;

  // Made on the plain evaluator's first use: most filters meet only indexes.
  mutable std::once_flag paths_made;
  mutable std::optional<FieldPaths> paths;
};

}  // namespace sixhop
