#include "client/cli/formats/csv_split.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/source.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

constexpr size_t kMaxColumns = size_t{2} * kMaxDimension;
constexpr size_t kNone = std::string_view::npos;

size_t FindOrEnd(std::string_view text, char wanted, size_t from) {
  return std::min(text.find(wanted, from), text.size());
}

size_t SkipBlanks(std::string_view line, size_t from, char delimiter) {
  while (from < line.size() && IsSpace(line[from]) && line[from] != delimiter) ++from;
  return from;
}

size_t FindClosingQuote(std::string_view text, size_t open, bool& has_doubled_quotes) {
  size_t quote = text.find('"', open + 1);
  for (; quote != kNone && text.substr(quote + 1).starts_with('"');
       quote = text.find('"', quote + 2)) {
    has_doubled_quotes = true;
  }
  return quote;
}

// The closing bracket of a list of numbers, or `open` if this is none.
size_t SkipNumberList(std::string_view line, size_t open) {
  const auto stop = std::find_if_not(line.begin() + open + 1, line.end(), [](char c) {
    return IsDigit(c) || (c >= '+' && c <= '.') || c == ' ' || c == 'e' || c == 'E';
  });
  return stop != line.end() && *stop == ']' ? stop - line.begin() : open;
}

}  // namespace

std::string Cell::Unescaped() const {
  return has_doubled_quotes ? absl::StrReplaceAll(AsPiece(text), {{"\"\"", "\""}})
                            : std::string(text);
}

size_t CsvRecord::Extent() const {
  size_t extent = cells.size();
  while (extent != 0 && cells[extent - 1].text.empty()) --extent;
  return extent;
}

absl::StatusOr<bool> SplitRecord(std::string_view text, bool complete, CsvSyntax syntax,
                                 CsvRecord& record) {
  record.cells.clear();
  record.lines = 1;
  // The text up to the first line end that is not yet known to lie inside quotes.
  std::string_view line = text.substr(0, text.find(syntax.newline));
  for (size_t start = 0; start <= line.size();) {
    if (line.size() == text.size() && !complete) return false;
    if (record.cells.size() == kMaxColumns) {
      return Invalid("the row has more than ", kMaxColumns, " cells");
    }
    start = SkipBlanks(line, start, syntax.delimiter);
    const char first = start < line.size() ? line[start] : '\0';
    if (first == '"') {
      Cell cell;
      const size_t close = FindClosingQuote(text, start, cell.has_doubled_quotes);
      if (close == kNone && !complete) return false;
      if (close == kNone) return Invalid("a quote is never closed; the file may be cut short");
      const std::string_view longer =
          close < line.size() ? line : text.substr(0, text.find(syntax.newline, close));
      if (longer.size() == text.size() && !complete) return false;
      const size_t after = SkipBlanks(longer, close + 1, syntax.delimiter);
      if (after == longer.size() || longer[after] == syntax.delimiter) {
        cell.text = text.substr(start + 1, close - start - 1);
        record.cells.push_back(cell);
        record.lines += std::count(line.end(), longer.end(), syntax.newline);
        line = longer;
        start = after + 1;
        continue;
      }
      // Many programs write tab-separated text without any quoting.
      if (syntax.delimiter != '\t') {
        return Invalid("text follows the closing quote of cell ", record.cells.size() + 1,
                       "; double each quote inside a cell");
      }
    }
    const size_t from =
        first == '[' && syntax.delimiter == ',' ? SkipNumberList(line, start) : start;
    const size_t end = FindOrEnd(line, syntax.delimiter, from);
    record.cells.emplace_back().text = Trim(line.substr(start, end - start));
    start = end + 1;
  }
  record.bytes = std::min(line.size() + 1, text.size());
  return true;
}

}  // namespace sixhop::formats
