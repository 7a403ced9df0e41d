// The checks on a request's shape, for every entry. Each failure is INVALID_ARGUMENT, and names the
// field, the row, the value and the remedy.
#pragma once

#include <span>
#include <string_view>

#include "core/base/status.h"
#include "core/model/collection.h"
#include "core/model/search.h"
#include "core/model/write.h"

namespace sixhop {

absl::Status ValidateRange(const char* field, uint64_t value, uint64_t low, uint64_t high);
absl::Status ValidateName(std::string_view field, std::string_view name);
absl::Status ValidateRecall(std::string_view field, float recall);
absl::Status ValidateConfig(const CollectionConfig& config);

absl::Status ValidateId(std::string_view id);
absl::Status ValidateIds(std::span<const std::string_view> ids);
absl::Status ValidateVector(std::span<const float> vector, uint32_t dimension, Metric metric);
// Leaves the text of a filter to its parser.
absl::Status ValidateOperation(const Operation& operation, uint32_t dimension, Metric metric);
absl::Status ValidateSearchOptions(const SearchOptions& options);
// `queries` holds the vectors one after the other.
absl::Status ValidateQueries(std::span<const float> queries, uint32_t k, uint32_t dimension,
                             Metric metric);

}  // namespace sixhop
