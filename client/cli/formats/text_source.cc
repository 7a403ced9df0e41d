#include "client/cli/formats/text_source.h"

#include <algorithm>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

constexpr size_t kMaxRowBytes = size_t{16} << 20;

// Old Macintosh programs end a line with a carriage return alone.
char FindNewline(std::string_view text) {
  const size_t first = text.find_first_of("\r\n");
  const size_t after = text.find_first_not_of('\r', first);
  const bool alone =
      first != std::string_view::npos && (after == std::string_view::npos || text[after] != '\n');
  return alone ? '\r' : '\n';
}

}  // namespace

absl::Status TextSource::Start() {
  ASSIGN_OR_RETURN(std::string_view text, setup_.input->Peek(kMaxSampleBytes));
  const bool complete = text.size() < kMaxSampleBytes;
  text = text.substr(0, kMaxSampleBytes);
  if (text.starts_with(kByteOrderMark)) {
    setup_.input->Skip(kByteOrderMark.size());
    text.remove_prefix(kByteOrderMark.size());
  }
  newline_ = FindNewline(text);
  return Inspect({text, complete});
}

std::vector<TextSource::Line> TextSource::SampleLines(Window sample) const {
  std::vector<Line> lines;
  std::string_view text = sample.text;
  for (uint64_t number = 1; !text.empty() && lines.size() < kMaxSampleRows; ++number) {
    const size_t end = std::min(text.find(newline_), text.size());
    if (end == text.size() && !sample.complete) break;
    const std::string_view line = Trim(text.substr(0, end));
    if (!line.empty()) lines.push_back({line, number});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

absl::StatusOr<std::string_view> TextSource::NextLine() {
  for (size_t searched = 0;;) {
    ASSIGN_OR_RETURN(const Window window, Widen(searched));
    const size_t end = std::min(window.text.find(newline_, searched), window.text.size());
    searched = end;
    if (end == window.text.size() && !window.complete) continue;
    if (window.text.empty()) return window.text;
    Consume(std::min(end + 1, window.text.size()), 1);
    const std::string_view line = Trim(window.text.substr(0, end));
    if (!line.empty()) return line;
    searched = 0;
  }
}

absl::StatusOr<TextSource::Window> TextSource::Widen(size_t bytes) {
  if (bytes > kMaxRowBytes) {
    place_ = next_line_;
    return Invalid("the row is longer than ", kMaxRowBytes >> 20,
                   " MiB; a line break or a closing quote may be missing");
  }
  // Doubling keeps the work on a long row linear.
  const size_t wanted = std::min(2 * bytes, kMaxRowBytes) + 1;
  ASSIGN_OR_RETURN(const std::string_view text, setup_.input->Peek(wanted));
  return Window{text, text.size() < wanted};
}

void TextSource::Consume(size_t bytes, uint64_t lines) {
  setup_.input->Skip(bytes);
  place_ = next_line_;
  next_line_ += lines;
}

}  // namespace sixhop::formats
