#include "client/cli/formats/csv_values.h"

#include <algorithm>
#include <optional>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

// Whether the comma of a number could also set off its thousands, as in 12,500.
bool MayGroupThousands(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4;
}

// Such as the postal code 01234, whose column holds no quantities.
bool HasLeadingZero(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && AllDigits(cell);
}

std::optional<std::string> AsNumber(std::string_view cell, char decimal) {
  if (decimal != '.' && cell.contains('.')) return std::nullopt;
  std::string number(cell);
  std::replace(number.begin(), number.end(), decimal, '.');
  return IsJsonNumber(number) ? std::optional(std::move(number)) : std::nullopt;
}

std::optional<std::string> AsType(std::string_view cell, CellType type, char decimal,
                                  JsonParser& parser) {
  if (type == CellType::kNumber) return AsNumber(cell, decimal);
  if (type == CellType::kBoolean) {
    if (std::string word = Folded(cell); word == "true" || word == "false") return word;
  }
  if (type == CellType::kJson && parser.IsContainer(cell)) return std::string(Trim(cell));
  return std::nullopt;
}

// `cell` is as the file has it.
bool Fits(std::string_view cell, CellType type, char decimal, JsonParser& parser) {
  return type == CellType::kText ||
         AsType(Cell{cell, true}.Unescaped(), type, decimal, parser).has_value();
}

}  // namespace

absl::StatusOr<char> ChooseDecimal(const CsvTable& table, const Layout& layout,
                                   std::string_view given) {
  if (given == "." || given == ",") return given[0];
  if (!given.empty()) return Invalid("--decimal is ", Quote(given), "; pass \".\" or \",\"");

  // The components decide. If they are whole numbers or stand in one cell, the payload does.
  for (const std::vector<size_t>* columns : {&layout.components, &layout.payload}) {
    if (columns == &layout.payload && table.syntax.delimiter == ',') break;
    size_t points = 0;
    size_t commas = 0;
    std::string_view doubtful;
    for (const size_t column : *columns) {
      for (const std::string_view cell : table.columns[column].cells) {
        if (!IsNumeric(cell)) continue;
        points += cell.contains('.') ? 1 : 0;
        if (cell.contains(',') && MayGroupThousands(cell)) {
          doubtful = cell;
        } else if (cell.contains(',')) {
          ++commas;
        }
      }
    }
    if (points + commas != 0) return commas > points ? ',' : '.';
    if (!doubtful.empty() && columns == &layout.components) {
      return Invalid(
          "the comma in ", Quote(doubtful),
          " may set off decimals or thousands; pass --decimal , or save the file without "
          "thousands separators");
    }
  }
  return '.';
}

CellType ChooseCellType(const Column& column, char decimal, JsonParser& parser) {
  if (std::any_of(column.cells.begin(), column.cells.end(), HasLeadingZero)) return CellType::kText;
  for (const CellType type : {CellType::kNumber, CellType::kBoolean, CellType::kJson}) {
    const auto fits = [&](std::string_view cell) { return Fits(cell, type, decimal, parser); };
    if (Mostly(column, fits)) return type;
  }
  // The first rows of a sparse column say nothing against numbers.
  return column.cells.empty() ? CellType::kNumber : CellType::kText;
}

std::optional<std::string_view> FindMisfit(const Column& column, CellType type, char decimal,
                                           JsonParser& parser) {
  for (const std::string_view cell : column.cells) {
    if (!Fits(cell, type, decimal, parser)) return cell;
  }
  return std::nullopt;
}

std::string CellToJson(std::string_view cell, CellType type, char decimal, JsonParser& parser) {
  std::string json = AsType(cell, type, decimal, parser).value_or("");
  if (json.empty()) AppendJsonString(cell, json);
  return json;
}

}  // namespace sixhop::formats
