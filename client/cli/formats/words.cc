// Text with a word at the start of each line: GloVe, word2vec, and a side file of ids.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/text_source.h"

namespace sixhop::formats {
namespace {

constexpr std::string_view kBlanks = " \t";

std::string_view FirstWord(std::string_view line) {
  return line.substr(0, line.find_first_of(kBlanks));
}

std::string_view AfterFirstWord(std::string_view line) {
  return Trim(line.substr(FirstWord(line).size()));
}

bool IsNumber(std::string_view word) {
  float value = 0;
  return ParseFloat(word, '.', value);
}

class WordVectorSource final : public TextSource {
 public:
  using TextSource::TextSource;

  absl::StatusOr<bool> Next(Row& row) override {
    ASSIGN_OR_RETURN(const std::string_view line, NextLine());
    if (line.empty()) {
      place_.reset();
      if (rows_read_ == info_.row_count.value_or(rows_read_)) return false;
      return Invalid("its header states ", *info_.row_count, " rows, but it has ", rows_read_);
    }
    ++rows_read_;
    if (info_.has_ids) row.id = FirstWord(line);
    absl::Status status = ParseVector(info_.has_ids ? AfterFirstWord(line) : line, row.vector);
    if (!status.ok() && !SplitAfterPhrase(line, row)) return status;
    if (row.vector.empty()) return Invalid("no numbers follow ", Quote(row.id));
    if (info_.dimension == 0) info_.dimension = row.vector.size();
    return true;
  }

 private:
  absl::Status Inspect(Window sample) override {
    const ReadOptions& options = setup_.options;
    if (!options.vector_columns.empty() || !options.payload_columns.empty() ||
        (!options.id_column.empty() && options.id_column != "1")) {
      return Invalid("it holds only words and vectors; to choose columns, pass --format csv");
    }
    std::vector<Line> lines = SampleLines(sample);
    const auto data = std::ranges::find_if_not(lines, IsTitleLine, &Line::text);
    if (data != lines.begin() && data != lines.end()) {
      info_.notes.push_back(
          Cat("the vectors start in line ", data->number, "; what stands above is left out"));
      for (auto title = lines.begin(); title != data; ++title) RETURN_IF_ERROR(NextLine().status());
      lines.erase(lines.begin(), data);
    }
    if (!lines.empty() && options.header.value_or(LooksLikeHeader(lines))) return ReadHeader();

    const auto all_first_words = [&](bool (*test)(std::string_view)) {
      return !lines.empty() && std::all_of(lines.begin(), lines.end(), [&](const Line& line) {
        return test(FirstWord(line.text));
      });
    };
    info_.has_ids = !options.no_ids;
    if (options.no_ids || !options.id_column.empty()) return absl::OkStatus();
    if (all_first_words(AllDigits)) {
      return Invalid(
          "its lines start with a whole number; pass --id-column 1 if that is the id, or --no-ids "
          "if it is a component");
    }
    info_.has_ids = !all_first_words(IsNumber);
    return absl::OkStatus();
  }

  // word2vec starts with "ROWS DIMENSION", unlike a matrix of two columns only in what follows.
  static bool LooksLikeHeader(const std::vector<Line>& lines) {
    const auto is_pair = [](std::string_view line, bool (*test)(std::string_view)) {
      return test(FirstWord(line)) && test(AfterFirstWord(line));
    };
    return is_pair(lines[0].text, AllDigits) &&
           (lines.size() == 1 || !is_pair(lines[1].text, IsNumber));
  }

  absl::Status ReadHeader() {
    ASSIGN_OR_RETURN(const std::string_view line, NextLine());
    uint64_t dimension = 0;
    if (!absl::SimpleAtoi(AsPiece(FirstWord(line)), &info_.row_count.emplace()) ||
        !absl::SimpleAtoi(AsPiece(AfterFirstWord(line)), &dimension)) {
      return Invalid("the header is not a row count and a dimension; pass --no-header");
    }
    info_.dimension = dimension;
    info_.has_ids = !setup_.options.no_ids;
    return CheckDimension(dimension);
  }

  // Some words hold spaces, such as ". . ." in GloVe. The dimension tells where those end.
  bool SplitAfterPhrase(std::string_view line, Row& row) const {
    if (!info_.has_ids || info_.dimension == 0 || IsNumber(FirstWord(AfterFirstWord(line)))) {
      return false;
    }
    std::string_view phrase = line;
    for (size_t i = 0; i < info_.dimension; ++i) {
      const size_t blank = phrase.find_last_of(kBlanks);
      if (blank == std::string_view::npos) return false;
      phrase = Trim(phrase.substr(0, blank));
    }
    row.id = phrase;
    return ParseVector(line.substr(phrase.size()), row.vector).ok();
  }

  uint64_t rows_read_ = 0;
};

class IdListSource final : public TextSource {
 public:
  using TextSource::TextSource;

  absl::StatusOr<bool> Next(Row& row) override {
    ASSIGN_OR_RETURN(row.id, NextLine());
    return !row.id.empty();
  }

 private:
  absl::Status Inspect(Window sample) override {
    info_.has_ids = true;
    const std::vector<Line> lines = SampleLines(sample);
    const bool titled = !lines.empty() && Folded(lines[0].text) == "id";
    return setup_.options.header.value_or(titled) ? NextLine().status() : absl::OkStatus();
  }
};

}  // namespace

bool IsTitleLine(std::string_view line) {
  // "nan" counts too, so that a bad first row is refused and not left out.
  const auto starts_with_number = [](std::string_view text) {
    double value = 0;
    return absl::SimpleAtod(AsPiece(FirstWord(text)), &value);
  };
  if (line.starts_with('#')) return !starts_with_number(AfterFirstWord(line));
  if (AfterFirstWord(line).empty()) return false;
  for (; !line.empty(); line = AfterFirstWord(line)) {
    if (starts_with_number(line)) return false;
  }
  return true;
}

std::unique_ptr<Source> MakeWordVectorSource(SourceSetup setup) {
  return std::make_unique<WordVectorSource>(std::move(setup));
}

std::unique_ptr<Source> MakeIdListSource(SourceSetup setup) {
  return std::make_unique<IdListSource>(std::move(setup));
}

}  // namespace sixhop::formats
