#include "client/cli/formats/text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "client/cli/formats/errors.h"

namespace sixhop::formats {

bool AllDigits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), IsDigit);
}

std::string Folded(std::string_view name) { return absl::AsciiStrToLower(AsPiece(Trim(name))); }

std::string ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot != std::string_view::npos && path[dot] == '.' ? Folded(path.substr(dot + 1)) : "";
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxShownBytes = 64;
  return Cat("\"", absl::CHexEscape(AsPiece(text.substr(0, kMaxShownBytes))),
             text.size() > kMaxShownBytes ? "...\"" : "\"");
}

std::string ShowPath(const std::string& path) {
  // 0xC2 starts the C1 controls in UTF-8.
  const bool plain = std::none_of(path.begin(), path.end(), [](unsigned char c) {
    return absl::ascii_iscntrl(c) || c == 0xC2;
  });
  return plain ? path : absl::CHexEscape(path);
}

}  // namespace sixhop::formats
