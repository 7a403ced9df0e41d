// Finds the table in the first rows of a CSV file: its delimiter, its header and its columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/columns.h"
#include "client/cli/formats/csv_split.h"

namespace sixhop::formats {

struct CsvTable {
  CsvSyntax syntax;
  Naming naming = Naming::kHeader;
  std::vector<Column> columns;  // Their cells point into the text.
  // What stands before the first row of data.
  size_t leading_bytes = 0;
  uint64_t leading_lines = 0;
  std::vector<std::string> notes;
};

// `text` is the start of a file, or all of it if `complete`.
absl::StatusOr<CsvTable> FindTable(std::string_view text, bool complete, char newline, Role role,
                                   const ReadOptions& options);

}  // namespace sixhop::formats
