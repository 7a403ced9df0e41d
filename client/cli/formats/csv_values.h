// What CSV cells mean: the decimal separator, and the JSON value of a payload cell.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/formats/columns.h"
#include "client/cli/formats/csv_table.h"
#include "client/cli/formats/json.h"

namespace sixhop::formats {

// '.' or ','. `given` is the flag's value.
absl::StatusOr<char> ChooseDecimal(const CsvTable& table, const Layout& layout,
                                   std::string_view given);

// What most cells of a payload column hold.
enum class CellType { kText, kNumber, kBoolean, kJson };

CellType ChooseCellType(const Column& column, char decimal, JsonParser& parser);

// One of the column's first cells that is not of its type, if there is one.
std::optional<std::string_view> FindMisfit(const Column& column, CellType type, char decimal,
                                           JsonParser& parser);

// A cell as JSON. One that is not of the type becomes a string.
std::string CellToJson(std::string_view cell, CellType type, char decimal, JsonParser& parser);

}  // namespace sixhop::formats
