#include "client/cli/rows_out.h"

#include <unistd.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

// Whether a spreadsheet would run the text. It takes a signed number as the number.
bool IsFormula(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  if (text[0] != '+' && text[0] != '-') return true;
  const size_t point = text.find('.');
  return !formats::AllDigits(text.substr(1, point - 1)) ||
         (point != std::string_view::npos && !formats::AllDigits(text.substr(point + 1)));
}

}  // namespace

std::vector<Parameter> RowsFlags::After(std::vector<Parameter> parameters) {
  parameters.push_back(
      {"--output", "FILE", &path, "Write to this .jsonl or .csv file, or - for standard output"});
  parameters.push_back({"--format",
                        "FORMAT",
                        &format,
                        "The output's format, if its name does not tell",
                        false,
                        {"jsonl", "csv"}});
  return parameters;
}

absl::StatusOr<RowsOut> RowsOut::Open(const Output& output, const RowsFlags& flags,
                                      std::string name) {
  RowsOut rows(output, std::move(name));
  const std::string path = flags.path.empty() ? "-" : flags.path;
  rows.on_stdout_ = path == "-" || path == "/dev/stdout";
  rows.on_terminal_ = rows.on_stdout_ && isatty(STDOUT_FILENO) != 0;
  if (flags.path.empty() && flags.format.empty()) return rows;

  std::string format = flags.format;
  if (format.empty()) format = rows.on_stdout_ ? "jsonl" : formats::ExtensionOf(path);
  if (format != "jsonl" && format != "ndjson" && format != "csv") {
    return formats::Invalid(formats::ShowPath(path),
                            ": end the name in .jsonl or .csv, or pass one of these as --format");
  }
  rows.csv_ = format == "csv";
  // So that an unfinished file is removed.
  DeferInterrupts();
  ASSIGN_OR_RETURN(rows.file_, formats::Output::Open(path));
  return rows;
}

std::string RowsOut::CsvCell(const Field& field) const {
  if (!field.json.starts_with('"')) return field.json;
  std::string text = IsFormula(field.text) ? "'" + field.text : field.text;
  if (on_terminal_) text = Printable(text);
  // Some spreadsheets split at semicolons or tabs, which must not start a cell either.
  if (text.find_first_of(",\"\r\n;\t") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

absl::Status RowsOut::Begin(std::span<const std::string> columns) {
  return csv_ ? file_->Write(absl::StrJoin(columns, ",") + "\r\n") : absl::OkStatus();
}

absl::Status RowsOut::Add(std::span<const Record> rows) {
  if (is_listing()) {
    listing_.Add(rows);
    return FlushOutput();
  }
  std::string text;
  const auto append = [&](std::string* out, const Field& field) { *out += CsvCell(field); };
  for (const Record& row : rows) {
    text += csv_ ? absl::StrJoin(row, ",", append) + "\r\n" : ToJson(row) + "\n";
  }
  RETURN_IF_ERROR(file_->Write(text));
  return CheckInterrupt();
}

absl::Status RowsOut::Finish(const Record& totals, const std::string& sentence) {
  if (is_listing()) {
    listing_.Finish(totals);
  } else {
    RETURN_IF_ERROR(file_->Sync());
    RETURN_IF_ERROR(file_->Publish());
  }
  if (on_stdout_) {
    output_->Note(sentence);
  } else {
    output_->Result(totals, sentence);
  }
  return absl::OkStatus();
}

}  // namespace sixhop::cli
