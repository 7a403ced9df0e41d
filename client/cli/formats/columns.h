// Decides which columns of a table hold the id, the vector and the payload.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/source.h"

namespace sixhop::formats {

struct Column {
  std::string name;
  std::vector<std::string_view> cells;  // Those of the first rows that are not empty.
};

// Where the columns' names come from.
enum class Naming { kKeys, kHeader, kNumbers };

struct Layout {
  std::optional<size_t> id;
  bool ids_are_row_numbers = false;
  // At most one of these two is set.
  std::optional<size_t> whole_vector;
  std::vector<size_t> components;
  std::vector<size_t> payload;
  std::vector<std::string> notes;
};

// Follows the options, and fills in what they leave open where the table allows one answer only.
absl::StatusOr<Layout> ChooseLayout(const std::vector<Column>& columns, Naming naming, Role role,
                                    const ReadOptions& options);

bool IsIdName(std::string_view name);
bool IsVectorName(std::string_view name);
// Whether a header's cell is what pandas writes above its index.
bool IsUnnamed(std::string_view name);

// Whether a cell is a number, with a decimal point or comma.
bool IsNumeric(std::string_view cell);

// Whether `test` holds for more than half of the column's cells.
template <class Test>
bool Mostly(const Column& column, Test test) {
  size_t count = 0;
  for (const std::string_view cell : column.cells) count += test(cell) ? 1 : 0;
  return 2 * count > column.cells.size();
}

}  // namespace sixhop::formats
