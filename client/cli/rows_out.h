// Where a command's many rows go: a table, one JSON object, or a file of JSON Lines or CSV.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/formats/output.h"

namespace sixhop::cli {

struct RowsFlags {
  // `parameters`, followed by --output and --format. They point into this object.
  std::vector<Parameter> After(std::vector<Parameter> parameters);

  std::string path;
  std::string format;
};

// A regular file appears only in Finish. Until then, a first interrupt only makes Add fail.
class RowsOut {
 public:
  // `name` says what the rows are, in the plural.
  static absl::StatusOr<RowsOut> Open(const Output& output, const RowsFlags& flags,
                                      std::string name);

  bool is_csv() const { return csv_; }
  bool is_listing() const { return file_ == nullptr; }
  // Whether the rows appear on a terminal, where a progress line would get in their way.
  bool on_terminal() const { return on_terminal_; }

  // Names the columns of CSV, so that a file without rows has them too.
  absl::Status Begin(std::span<const std::string> columns);
  absl::Status Add(std::span<const Record> rows);
  // Programs get `totals`, unless the rows took standard output. People get `sentence`.
  absl::Status Finish(const Record& totals, const std::string& sentence);

 private:
  RowsOut(const Output& output, std::string name)
      : output_(&output), listing_(output, std::move(name)) {}

  std::string CsvCell(const Field& field) const;

  const Output* output_;
  Listing listing_;
  std::unique_ptr<formats::Output> file_;
  bool csv_ = false;
  bool on_stdout_ = true;
  bool on_terminal_ = false;
};

}  // namespace sixhop::cli
