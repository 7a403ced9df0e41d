// What a dotted path means. The plain evaluator and the indexes both read payloads through this.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/filter/value.h"
#include "core/model/json.h"

namespace sixhop {

// A string borrows from the element's document.
Value ValueOf(simdjson::dom::element element);

// Dotted paths, as a tree of keys, so that one pass over a payload finds them all.
class FieldPaths {
 public:
  explicit FieldPaths(std::span<const std::string> fields = {});

 private:
  friend class FieldValues;

  struct Node {
    absl::flat_hash_map<std::string, uint32_t> children;
    absl::InlinedVector<uint32_t, 1> fields;  // Those whose path ends here.
  };

  std::vector<Node> nodes_;
  size_t field_count_;
};

// The values of some fields in one payload. It must end on the thread that made it.
class FieldValues {
 public:
  // `payload` has passed ValidatePayload, or is empty for none.
  FieldValues(const FieldPaths& paths, std::string_view payload);

  // Sorted and distinct, with arrays flattened. Empty if and only if the field is missing.
  std::span<const Value> operator[](size_t field) const { return values_[field]; }

 private:
  void Gather(const FieldPaths& paths, const FieldPaths::Node& node,
              simdjson::dom::element element);

  JsonDocument document_;
  absl::InlinedVector<absl::InlinedVector<Value, 4>, 4> values_;
};

}  // namespace sixhop
