#include "client/cli/output.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "client/cli/formats/errors.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using Line = std::vector<std::string>;

constexpr size_t kGapCharacters = 2;

std::string Cell(const Field& field) { return field.text.empty() ? "-" : Printable(field.text); }

// Widens `widths` as far as the lines need.
void PrintAligned(const std::vector<Line>& lines, std::vector<size_t>& widths) {
  for (const Line& line : lines) {
    widths.resize(line.size());
    for (size_t i = 0; i + 1 < line.size(); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(line[i]));
    }
  }
  for (const Line& line : lines) {
    for (size_t i = 0; i + 1 < line.size(); ++i) {
      Print(line[i]);
      Print(std::string(widths[i] - DisplayWidth(line[i]) + kGapCharacters, ' '));
    }
    Print(line.back());
    Print("\n");
  }
}

void PrintToStderr(const std::string& line) {
  // Keeps the order where both streams reach one terminal or file.
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

absl::Status FlushOutput() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno != 0 ? errno : EIO, "cannot write to standard output");
}

void Output::Result(const Record& record, std::string_view sentence) const {
  Print((json_ ? ToJson(record) : Printable(sentence)) + "\n");
}

void Output::Details(const Record& record) const {
  if (json_) return Result(record, "");
  std::vector<Line> lines;
  for (const Field& field : record) lines.push_back({field.name, Cell(field)});
  std::vector<size_t> widths;
  PrintAligned(lines, widths);
}

void Output::Note(std::string_view text) const {
  if (!json_) PrintToStderr(Printable(text));
}

void Output::Error(const absl::Status& status) const {
  const std::string message = Printable(std::string(status.message()));
  if (!json_) return PrintToStderr("sixhop: " + message);
  const Record error = {TextField("code", absl::StatusCodeToString(status.code())),
                        TextField("message", message)};
  PrintToStderr(ToJson({{"error", ToJson(error)}}));
}

void Listing::Add(std::span<const Record> records) {
  if (!json_) return AddToTable(records);
  for (const Record& record : records) {
    Print(std::exchange(started_, true) ? "," : formats::Cat("{\"", name_, "\":["));
    Print(ToJson(record));
  }
}

void Listing::AddToTable(std::span<const Record> records) {
  std::vector<Line> lines;
  if (!records.empty() && !std::exchange(started_, true)) {
    Line& header = lines.emplace_back();
    for (const Field& field : records.front()) header.push_back(absl::AsciiStrToUpper(field.name));
  }
  for (const Record& record : records) {
    std::ranges::transform(record, std::back_inserter(lines.emplace_back()), Cell);
  }
  PrintAligned(lines, widths_);
}

void Listing::Finish(const Record& more) {
  if (!json_) {
    if (!started_) PrintToStderr(formats::Cat("No ", name_, "."));
    return;
  }
  if (!started_) Print(formats::Cat("{\"", name_, "\":["));
  Print(formats::Cat(more.empty() ? "]" : "],", ToJson(more).substr(1), "\n"));
}

}  // namespace sixhop::cli
