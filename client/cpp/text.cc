#include "client/cpp/text.h"

#include <simdjson.h>

#include <cerrno>
#include <fstream>

#include "absl/strings/str_cat.h"

namespace sixhop::client {

bool IsUtf8(std::string_view text) { return text.empty() || simdjson::validate_utf8(text); }

absl::Status SetText(const char* field, std::string_view text, std::string* target) {
  if (!IsUtf8(text)) return absl::InvalidArgumentError(absl::StrCat(field, " is not valid UTF-8"));
  target->assign(text);
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text(max_bytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) return absl::ErrnoToStatus(errno, "cannot read " + path);
  text.resize(file.gcount());
  if (text.size() <= max_bytes) return text;
  return absl::InvalidArgumentError(absl::StrCat(path, " has over ", max_bytes, " bytes"));
}

}  // namespace sixhop::client
