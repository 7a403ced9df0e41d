// Splits CSV text into cells without copying it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sixhop::formats {

// In order of preference: commas also occur inside the cells of the first two.
inline constexpr std::string_view kCsvDelimiters = "\t;,|";

struct Cell {
  // What stands between its quotes, or the whole cell without the white space around it.
  std::string_view text;
  bool has_doubled_quotes = false;

  std::string Unescaped() const;
};

struct CsvRecord {
  std::vector<Cell> cells;
  size_t bytes = 0;  // With its line end.
  uint64_t lines = 0;

  // The number of cells up to the last one that is not empty.
  size_t Extent() const;
};

struct CsvSyntax {
  char delimiter = ',';
  char newline = '\n';
};

// Reads the record at the start of `text`, by RFC 4180. A list of numbers in brackets is one cell
// even without quotes. False if the record may go on past `text`, which is never so if `complete`.
// Input::kPaddingBytes readable bytes must follow `text`.
absl::StatusOr<bool> SplitRecord(std::string_view text, bool complete, CsvSyntax syntax,
                                 CsvRecord& record);

}  // namespace sixhop::formats
