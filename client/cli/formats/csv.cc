// CSV and TSV: a vector in one cell, or one column a component.
#include <algorithm>

#include "client/cli/formats/columns.h"
#include "client/cli/formats/csv_split.h"
#include "client/cli/formats/csv_table.h"
#include "client/cli/formats/csv_totals.h"
#include "client/cli/formats/csv_values.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/json_keys.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/text_source.h"

namespace sixhop::formats {
namespace {

// Room for the empty rows that a spreadsheet saves below its table.
constexpr size_t kMaxBytesBelowTotals = size_t{32} << 10;

class CsvSource final : public TextSource {
 public:
  using TextSource::TextSource;

  absl::StatusOr<bool> Next(Row& row) override {
    ASSIGN_OR_RETURN(const bool found, NextRecord());
    if (!found) return false;
    const absl::Status status = ReadRecord(row);
    if (setup_.role == Role::kMain && HasTotalsLabel(record_)) {
      ASSIGN_OR_RETURN(const bool last, OnlyEmptyRowsFollow());
      if (last && !sum_.empty() &&
          (!status.ok() || row.vector.empty() || sum_.IsNear(row.vector))) {
        info_.notes.push_back(Cat("line ", *place_, " is a row of totals, and is left out"));
        row = {};
        return Next(row);
      }
    }
    RETURN_IF_ERROR(status);
    sum_.Add(row.vector);
    return true;
  }

 private:
  absl::Status ReadRecord(Row& row) {
    const std::vector<Cell>& cells = record_.cells;
    if (cells.size() < names_.size() || record_.Extent() > names_.size()) {
      return Invalid("the row has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
                     ", but the table has ", names_.size(),
                     names_.size() == 1 ? " column" : " columns");
    }
    if (layout_.id) row.id = cells[*layout_.id].Unescaped();
    RETURN_IF_ERROR(layout_.whole_vector
                        ? ParseVector(cells[*layout_.whole_vector].text, row.vector)
                        : ReadComponents(row.vector));
    for (size_t i = 0; i < layout_.payload.size(); ++i) {
      const size_t column = layout_.payload[i];
      if (cells[column].text.empty()) continue;
      const std::string json = CellToJson(cells[column].Unescaped(), types_[i], decimal_, parser_);
      if (names_[column] == kPayloadKey && json.starts_with('{')) {
        AddMembers(json, row.payload);
      } else {
        AddMember(names_[column], json, row.payload);
      }
    }
    return absl::OkStatus();
  }

  // Ends the life of record_'s cells.
  absl::StatusOr<bool> OnlyEmptyRowsFollow() {
    ASSIGN_OR_RETURN(const Window rest, Widen(kMaxBytesBelowTotals / 2));
    return rest.complete && std::ranges::all_of(rest.text, [&](char c) {
             return IsSpace(c) || c == syntax_.delimiter;
           });
  }

  absl::Status Inspect(Window sample) override {
    const ReadOptions& options = setup_.options;
    ASSIGN_OR_RETURN(const CsvTable table,
                     FindTable(sample.text, sample.complete, newline_, setup_.role, options));
    ASSIGN_OR_RETURN(layout_, ChooseLayout(table.columns, table.naming, setup_.role, options));
    ASSIGN_OR_RETURN(decimal_, ChooseDecimal(table, layout_, options.decimal));
    syntax_ = table.syntax;
    for (const Column& column : table.columns) {
      const bool named = table.naming == Naming::kHeader && !column.name.empty();
      names_.push_back(named ? column.name : Cat("column_", names_.size() + 1));
    }

    info_.has_ids = layout_.id.has_value();
    info_.ids_are_row_numbers = layout_.ids_are_row_numbers;
    info_.dimension = layout_.components.size();
    info_.notes = table.notes;
    info_.notes.insert(info_.notes.end(), layout_.notes.begin(), layout_.notes.end());
    for (const size_t index : layout_.payload) {
      const Column& column = table.columns[index];
      types_.push_back(ChooseCellType(column, decimal_, parser_));
      if (const auto misfit = FindMisfit(column, types_.back(), decimal_, parser_)) {
        info_.notes.push_back(Cat("in column ", Quote(column.name), ", cells such as ",
                                  Quote(*misfit), " stay text, unlike the others"));
      }
    }
    Consume(table.leading_bytes, table.leading_lines);
    return absl::OkStatus();
  }

  // Consumes the next record that is not empty. False at the end.
  absl::StatusOr<bool> NextRecord() {
    for (size_t too_few = 0;;) {
      ASSIGN_OR_RETURN(const Window window, Widen(too_few));
      if (window.text.empty()) return false;
      Consume(0, 0);
      ASSIGN_OR_RETURN(const bool whole,
                       SplitRecord(window.text, window.complete, syntax_, record_));
      too_few = whole ? 0 : window.text.size();
      if (!whole) continue;
      Consume(record_.bytes, record_.lines);
      if (record_.Extent() != 0) return true;
    }
  }

  absl::Status ReadComponents(std::vector<float>& vector) {
    const std::vector<size_t>& columns = layout_.components;
    const auto is_empty = [&](size_t column) { return record_.cells[column].text.empty(); };
    if (std::all_of(columns.begin(), columns.end(), is_empty)) return absl::OkStatus();
    texts_.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) texts_[i] = record_.cells[columns[i]].text;
    vector.resize(columns.size());
    const size_t parsed = ParsePaddedFloats(texts_, decimal_, vector.data());
    if (parsed == columns.size()) return absl::OkStatus();
    return Within(Cat("column ", Quote(names_[columns[parsed]])), BadComponent(texts_[parsed]));
  }

  absl::Status BadComponent(std::string_view cell) const {
    if (!IsNumeric(cell)) return NotAComponent(cell);
    return Invalid(Quote(cell), " does not have the decimal separator of the first rows, \"",
                   std::string(1, decimal_), "\"; use one throughout, and state it with --decimal");
  }

  CsvSyntax syntax_;
  char decimal_ = '.';
  Layout layout_;
  std::vector<std::string> names_;
  std::vector<CellType> types_;  // One for each column of the payload.
  CsvRecord record_;
  std::vector<std::string_view> texts_;  // The components of record_.
  JsonParser parser_;
  VectorSum sum_;
};

}  // namespace

std::unique_ptr<Source> MakeCsvSource(SourceSetup setup) {
  return std::make_unique<CsvSource>(std::move(setup));
}

}  // namespace sixhop::formats
