#include "client/cli/sparse_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/input.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"

namespace sixhop::cli {
namespace {

constexpr char kSeparators[] = " \t\r\n,";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kBatchBytes = size_t{2} << 20;
// A longer line would not fit a request.
constexpr size_t kMaxLineBytes = size_t{64} << 20;

// The next whole lines, valid until the next call. Empty at the end.
absl::StatusOr<std::string_view> NextLines(formats::Input& input) {
  for (size_t wanted = kBatchBytes; wanted <= kMaxLineBytes; wanted *= 2) {
    ASSIGN_OR_RETURN(std::string_view text, input.Peek(wanted));
    const bool last = text.size() < wanted;
    if (!last) text = text.substr(0, text.rfind('\n') + 1);
    if (!last && text.empty()) continue;
    input.Skip(text.size());
    return text;
  }
  return formats::Invalid("a line has over ", kMaxLineBytes, " bytes; put one vector on each");
}

}  // namespace

absl::StatusOr<client::SparseVector> ParseSparseVector(std::string_view text) {
  client::SparseVector vector;
  for (const absl::string_view piece :
       absl::StrSplit(formats::AsPiece(text), absl::ByAnyChar(kSeparators), absl::SkipEmpty())) {
    const std::string_view pair(piece.data(), piece.size());
    const size_t colon = pair.find(':');
    if (colon == std::string_view::npos ||
        !absl::SimpleAtoi(piece.substr(0, colon), &vector.indexes.emplace_back())) {
      return formats::Invalid(formats::Quote(pair),
                              " is not INDEX:VALUE with an index from 0 to 4294967295");
    }
    if (!formats::ParseFloat(pair.substr(colon + 1), '.', vector.values.emplace_back())) {
      return formats::NotAComponent(pair.substr(colon + 1));
    }
  }
  std::vector<uint32_t> sorted = vector.indexes;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    return formats::Invalid("index ", *twice, " comes twice; give it one value");
  }
  return vector;
}

absl::Status ReadSparseFile(const std::string& path, const SparseBatchHandler& on_batch) {
  ASSIGN_OR_RETURN(const auto input, formats::Input::Open(path));
  for (uint64_t line_number = 0, row = 0;;) {
    const auto within_line = [&](const absl::Status& error) {
      return formats::Within(formats::Cat(formats::ShowPath(path), ", line ", line_number), error);
    };
    const absl::StatusOr<std::string_view> lines = NextLines(*input);
    if (!lines.ok()) return formats::Within(formats::ShowPath(path), lines.status());
    std::string_view text = *lines;
    if (text.empty()) return absl::OkStatus();
    if (line_number == 0 && text.starts_with(kByteOrderMark)) text.remove_prefix(3);

    std::vector<std::string> ids;
    std::vector<client::SparseVector> vectors;
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
      std::string_view line = formats::Trim(text.substr(0, end));
      text.remove_prefix(end);
      ++line_number;
      if (line.empty() || line[0] == '#') continue;
      const std::string_view word = line.substr(0, line.find_first_of(kSeparators));
      const bool has_id = !word.empty() && !word.contains(':');
      if (!formats::IsUtf8(word)) return within_line(formats::Invalid("the id is not UTF-8"));
      ids.push_back(has_id ? std::string(word) : formats::Cat(row));
      ++row;
      absl::StatusOr<client::SparseVector> vector =
          ParseSparseVector(line.substr(has_id ? word.size() : 0));
      if (!vector.ok()) return within_line(vector.status());
      vectors.push_back(*std::move(vector));
    }
    RETURN_IF_ERROR(on_batch(ids, vectors));
  }
}

}  // namespace sixhop::cli
