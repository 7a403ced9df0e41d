// Prints results: tables and sentences for people, or one JSON object for programs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/record.h"

namespace sixhop::cli {

// Writes to stdout as it is. FlushOutput reports a failure.
void Print(std::string_view text);
absl::Status FlushOutput();

class Output {
 public:
  explicit Output(bool json) : json_(json) {}

  bool json() const { return json_; }

  // People get `sentence` in place of the record.
  void Result(const Record& record, std::string_view sentence) const;
  // People get a line for each field.
  void Details(const Record& record) const;
  // A remark on stderr, for people only.
  void Note(std::string_view text) const;
  // On stderr.
  void Error(const absl::Status& status) const;

 private:
  bool json_;
};

// Records with the same fields, printed as they come: a table, or {"NAME": [...]}.
class Listing {
 public:
  Listing(const Output& output, std::string name) : json_(output.json()), name_(std::move(name)) {}

  void Add(std::span<const Record> records);
  // Ends the listing. Only programs get `more`, as further members of the object.
  void Finish(const Record& more = {});

 private:
  void AddToTable(std::span<const Record> records);

  bool json_;
  std::string name_;
  bool started_ = false;
  std::vector<size_t> widths_;
};

}  // namespace sixhop::cli
