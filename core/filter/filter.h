#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace sixhop {

struct FilterTree;

// A parsed filter, as docs/filters.md describes it. Immutable, cheap to copy, and thread-safe.
class Filter {
 public:
  // INVALID_ARGUMENT, naming the place and the remedy, for anything but a filter within the limits.
  static absl::StatusOr<Filter> Parse(std::string_view json);

  // Whether it states no condition, like `{}` or `{"$and": [{}]}`.
  bool empty() const;
  // The distinct payload fields that it names, as dotted paths. `$id` is not one.
  std::span<const std::string> fields() const;

  // The plain evaluator. `payload` has passed ValidatePayload, or is empty for none.
  bool Matches(std::string_view id, std::string_view payload) const;

  const FilterTree& tree() const { return *tree_; }

 private:
  explicit Filter(std::shared_ptr<const FilterTree> tree) : tree_(std::move(tree)) {}

  std::shared_ptr<const FilterTree> tree_;
};

}  // namespace sixhop
