// Finds columns by their names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/columns.h"

namespace sixhop::formats {

// The columns that the entries of `flag` select, in their order: names, ranges and prefixes.
absl::StatusOr<std::vector<size_t>> SelectColumns(const std::vector<Column>& columns,
                                                  const std::vector<std::string>& entries,
                                                  std::string_view flag);

// The groups of `candidates` whose names count up without a gap, such as v0, v1, v2 or x, y, z.
// Each has at least two columns, in the order of their names.
std::vector<std::vector<size_t>> FindSeries(const std::vector<Column>& columns,
                                            const std::vector<size_t>& candidates);

// The names of some columns, for a message.
std::string ListColumns(const std::vector<Column>& columns, std::span<const size_t> chosen);

}  // namespace sixhop::formats
