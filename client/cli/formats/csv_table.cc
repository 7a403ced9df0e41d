#include "client/cli/formats/csv_table.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "client/cli/formats/csv_totals.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/text_source.h"

namespace sixhop::formats {
namespace {

constexpr std::string_view kDelimiterHint = "sep=";
constexpr size_t kMaxTitleRows = 20;
// No row of data counts 0, 1, 2 up this far by chance.
constexpr size_t kMinCountingColumns = 8;

struct SampleRow : CsvRecord {
  size_t bytes_before = 0;
  uint64_t lines_before = 0;

  template <class Test>
  size_t Count(Test test) const {
    return std::count_if(cells.begin(), cells.end(), [&](const Cell& c) { return test(c.text); });
  }
  size_t Filled() const {
    return Count([](std::string_view cell) { return !cell.empty(); });
  }
};

struct Sample {
  CsvSyntax syntax;
  std::vector<SampleRow> rows;  // Those that are not empty.
  absl::Status error;           // What ended it early.
};

Sample Split(std::string_view text, bool complete, CsvSyntax syntax) {
  Sample sample{.syntax = syntax};
  SampleRow row;
  while (row.bytes_before < text.size() && sample.rows.size() < kMaxSampleRows) {
    const auto whole = SplitRecord(text.substr(row.bytes_before), complete, syntax, row);
    if (!whole.ok()) sample.error = Within(Cat("line ", row.lines_before + 1), whole.status());
    if (!whole.value_or(false)) break;
    const bool hint = row.bytes_before == 0 && text.starts_with(kDelimiterHint);
    if (row.Extent() != 0 && !hint) sample.rows.push_back(row);
    row.bytes_before += row.bytes;
    row.lines_before += row.lines;
  }
  return sample;
}

// The most rows that have the same number of cells, above one.
size_t Regularity(const Sample& sample) {
  std::map<size_t, size_t> rows_of_width;
  size_t most = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.cells.size() > 1) most = std::max(most, ++rows_of_width[row.cells.size()]);
  }
  return most;
}

absl::StatusOr<Sample> SplitByBestDelimiter(std::string_view text, bool complete, char newline,
                                            std::string_view given) {
  if (given == "tab" || given == "\\t") given = "\t";
  // Excel's way to state the delimiter.
  if (given.empty() && text.starts_with(kDelimiterHint))
    given = text.substr(kDelimiterHint.size(), 1);
  if (!given.empty()) {
    if (given.size() > 1 || given.find_first_of("\"\r\n") == 0) {
      return Invalid("the delimiter is ", Quote(given),
                     "; pass one character or \"tab\" as --delimiter");
    }
    return Split(text, complete, {given[0], newline});
  }
  std::optional<Sample> best;
  for (const char delimiter : kCsvDelimiters) {
    Sample sample = Split(text, complete, {delimiter, newline});
    // A single column reads alike under every delimiter, but only the comma reports its errors.
    const size_t bar = best ? Regularity(*best) : 0;
    if (!best || Regularity(sample) > bar || (bar == 0 && delimiter == ','))
      best = std::move(sample);
  }
  return *std::move(best);
}

bool IsFraction(std::string_view cell) { return IsNumeric(cell) && !AllDigits(cell); }

bool HoldsVector(const SampleRow& row) {
  return row.Count(LooksLikeVector) != 0 || row.Count(IsNumeric) >= 2;
}

bool NamesKnownColumn(const SampleRow& row, const ReadOptions& options) {
  const auto known = [&](std::string_view cell) {
    return IsIdName(cell) || IsVectorName(cell) ||
           (!cell.empty() && !AllDigits(cell) && Folded(cell) == Folded(options.id_column));
  };
  return row.Count(known) != 0 && row.Count(IsFraction) == 0 && row.Count(LooksLikeVector) == 0;
}

// Whether the numbers in a row are 0, 1, 2 and so on, as pandas names the columns of a matrix.
bool CountsColumns(const SampleRow& row) {
  size_t next = 0;
  for (const Cell& cell : row.cells) {
    if (IsNumeric(cell.text) && cell.text != Cat(next++)) return false;
  }
  return next >= 2 && row.Count(LooksLikeVector) == 0;
}

// The row that is the header, if there is one, and the first row of data.
struct Start {
  std::optional<size_t> header;
  size_t data = 0;
};

absl::StatusOr<Start> FindStart(std::span<const SampleRow> rows, Role role,
                                const ReadOptions& options) {
  size_t width = 0;
  for (const SampleRow& row : rows) width = std::max(width, row.Filled());
  const auto top = rows.first(std::min(rows.size(), kMaxTitleRows));
  // A title fills one cell, and details such as "Exported, today" fill few of a wide table's.
  const auto is_title = [&](const SampleRow& row) {
    const size_t filled = row.Filled();
    const bool lacks_only_index = row.cells[0].text.empty() && filled + 1 == width;
    return width > 1 && (filled == 1 || 2 * filled < width) && !lacks_only_index;
  };
  const auto is_data = [&](const SampleRow& row) {
    return role == Role::kMain ? HoldsVector(row) : row.Count(IsNumeric) != 0 && !is_title(row);
  };
  const size_t data = std::find_if(top.begin(), top.end(), is_data) - top.begin();
  // Failing a known name, the header is the first of the widest rows above the data.
  std::optional<size_t> widest;
  size_t min_extent = data < top.size() ? top[data].Extent() : 0;
  for (size_t i = 0; i < top.size() && i <= data && options.header != false; ++i) {
    if (is_title(top[i])) continue;
    if (NamesKnownColumn(top[i], options)) return Start{i, i + 1};
    if (i < data && top[i].Extent() >= min_extent) {
      widest = i;
      min_extent = top[i].Extent() + 1;
    }
  }
  if (widest) return Start{widest, *widest + 1};
  if (data < top.size() && !options.header && CountsColumns(top[data])) {
    if (top[data].cells[0].text.empty() || top[data].Count(IsNumeric) >= kMinCountingColumns) {
      return Start{data, data + 1};
    }
    return Invalid(
        "line ", top[data].lines_before + 1,
        " could be a header that numbers the columns, or a vector; pass --header or --no-header");
  }

  const size_t first =
      std::min<size_t>(data, std::find_if_not(top.begin(), top.end(), is_title) - top.begin());
  if (first == top.size()) return Start{};
  return options.header == true ? Start{first, first + 1} : Start{std::nullopt, first};
}

absl::Status NameColumns(const SampleRow& header, std::vector<Column>& columns) {
  std::set<std::string_view> names;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string text = header.cells[i].Unescaped();
    // numpy.savetxt writes its header as a comment.
    columns[i].name = Trim(std::string_view(text).substr(i == 0 && text.starts_with("# ") ? 2 : 0));
    if (!columns[i].name.empty() && !names.insert(columns[i].name).second) {
      return Invalid("the header in line ", header.lines_before + 1, " has ",
                     Quote(columns[i].name),
                     " twice; rename one, or pass --no-header if that line is data");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CsvTable> FindTable(std::string_view text, bool complete, char newline, Role role,
                                   const ReadOptions& options) {
  ASSIGN_OR_RETURN(const Sample sample,
                   SplitByBestDelimiter(text, complete, newline, options.delimiter));
  const std::span<const SampleRow> rows = sample.rows;
  if (!sample.error.ok()) return sample.error;
  if (rows.empty()) {
    return complete ? Invalid("it has no rows")
                    : Invalid("no row ends in its first ", kMaxSampleBytes >> 20,
                              " MiB; a line break or a closing quote may be missing");
  }
  ASSIGN_OR_RETURN(const Start start, FindStart(rows, role, options));
  const size_t first = start.header.value_or(start.data);
  CsvTable table{
      .syntax = sample.syntax,
      .naming = start.header ? Naming::kHeader : Naming::kNumbers,
      .leading_bytes = rows[first].bytes_before + (start.header ? rows[first].bytes : 0),
      .leading_lines = rows[first].lines_before + (start.header ? rows[first].lines : 0)};
  if (first != 0) {
    table.notes.push_back(Cat("the table starts in line ", rows[first].lines_before + 1,
                              "; what stands above is left out"));
  }

  size_t extent = 0;
  for (const SampleRow& row : rows.subspan(first)) extent = std::max(extent, row.Extent());
  table.columns.resize(std::min(extent, rows[first].cells.size()));
  // A row of totals says nothing about what the columns hold.
  std::span<const SampleRow> data = rows.subspan(start.data);
  if (data.size() > 1 && HasTotalsLabel(data.back())) data = data.first(data.size() - 1);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    table.columns[i].name = Cat(i + 1);
    for (const SampleRow& row : data) {
      if (i < row.cells.size() && !row.cells[i].text.empty()) {
        table.columns[i].cells.push_back(row.cells[i].text);
      }
    }
  }
  if (start.header) RETURN_IF_ERROR(NameColumns(rows[first], table.columns));
  return table;
}

}  // namespace sixhop::formats
