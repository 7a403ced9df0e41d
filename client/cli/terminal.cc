#include "client/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <cwctype>
#include <iostream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::cli {
namespace {

using formats::Cat;

constexpr std::chrono::milliseconds kRedrawPause{100};

// These count as printable, but reorder the text around them.
bool ChangesDirection(wchar_t c) {
  return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t c = 0;
    const auto decoded = static_cast<ptrdiff_t>(std::mbrtowc(&c, text.data(), text.size(), &state));
    const std::string_view bytes = text.substr(0, std::max<ptrdiff_t>(decoded, 1));
    if (decoded > 0 && std::iswprint(c) != 0 && !ChangesDirection(c)) {
      shown += bytes;
    } else {
      shown += absl::CHexEscape(formats::AsPiece(bytes));
    }
    text.remove_prefix(bytes.size());
  }
  return shown;
}

size_t DisplayWidth(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  const size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  return std::max(wcswidth(wide.data(), std::min(length, wide.size())), 0);
}

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return Cat(digits, " ", noun, count == 1 ? "" : "s");
}

absl::Status Confirm(const std::string& question) {
  if (isatty(STDIN_FILENO) == 0) {
    return absl::FailedPreconditionError("there is no terminal to confirm on; add --yes");
  }
  std::cerr << Printable(question) << " [y/N] " << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  answer = formats::Folded(answer);
  if (answer == "y" || answer == "yes") return absl::OkStatus();
  return absl::CancelledError("not confirmed, so nothing was changed");
}

ProgressLine::ProgressLine() : enabled_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::Show(const std::string& text) {
  if (!enabled_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + kRedrawPause;
  drawn_ = true;
  std::fprintf(stderr, "\r%s\033[K", Printable(text).c_str());
}

void ProgressLine::ShowRows(std::string_view verb, uint64_t rows, std::optional<double> share) {
  Show(Cat(verb, share ? absl::StrFormat(" %3.0f%%", 100 * std::min(*share, 1.0)) : "", "  ",
           Counted(rows, "row"), "  ",
           Counted(static_cast<uint64_t>(rows / std::max(seconds(), 1e-3)), "row"), "/s"));
}

double ProgressLine::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

}  // namespace sixhop::cli
