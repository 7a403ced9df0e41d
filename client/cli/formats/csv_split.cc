#include "client/cli/formats/csv_split.h"

#include <algorithm>
#include <bit>
#include <cstring>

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

// The last quote or opening bracket.
size_t FindLastSpecial(std::string_view line) {
  const auto* quote = static_cast<const char*>(memrchr(line.data(), '"', line.size()));
  const char* from = quote != nullptr ? quote : line.data();
  const auto* bracket =
      static_cast<const char*>(memrchr(from, '[', line.data() + line.size() - from));
  const char* last = bracket != nullptr ? bracket : quote;
  return last != nullptr ? last - line.data() : kNone;
}

// Bit i is set if byte i of 64 is `wanted`.
uint64_t FindAll(const char* bytes, char wanted) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t found = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += 8) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    word ^= kOnes * static_cast<unsigned char>(wanted);
    const uint64_t zeros = ~(((word & kOnes * 0x7F) + kOnes * 0x7F) | word) & kOnes * 0x80;
    found |= zeros * 0x0002040810204081 >> 56 << i;
  }
  return found;
}

// Adds the cells of `run`, which has neither quotes nor brackets. Looking at many bytes at once
// keeps a cell from waiting for the end of the one before it.
void SplitPlainly(std::string_view run, char delimiter, std::vector<Cell>& cells) {
  const char* start = run.data();
  const char* const end = start + run.size();
  const auto add = [&](const char* stop) {
    cells.emplace_back().text = Trim({start, stop});
    start = stop + 1;
  };
  for (const char* block = start; block < end && cells.size() <= kMaxColumns; block += 64) {
    uint64_t found = FindAll(block, delimiter);
    if (end - block < 64) found &= (uint64_t{1} << (end - block)) - 1;
    for (; found != 0; found &= found - 1) add(block + std::countr_zero(found));
  }
  add(end);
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
  if (line.size() == text.size() && !complete) return false;
  size_t last_special = FindLastSpecial(line);
  for (size_t start = 0; start <= line.size() && record.cells.size() <= kMaxColumns;) {
    if (last_special == kNone || last_special < start) {
      SplitPlainly(line.substr(start), syntax.delimiter, record.cells);
      break;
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
        if (longer.size() != line.size()) last_special = FindLastSpecial(longer);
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
  if (record.cells.size() > kMaxColumns) {
    return Invalid("the row has more than ", kMaxColumns, " cells");
  }
  record.bytes = std::min(line.size() + 1, text.size());
  return true;
}

}  // namespace sixhop::formats
