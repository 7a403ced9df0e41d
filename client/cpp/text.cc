#include "client/cpp/text.h"

#include <simdjson.h>

#include "absl/strings/str_cat.h"

namespace sixhop::client {

bool IsUtf8(std::string_view text) { return text.empty() || simdjson::validate_utf8(text); }

absl::Status SetText(const char* field, std::string_view text, std::string* target) {
  if (!IsUtf8(text)) return absl::InvalidArgumentError(absl::StrCat(field, " is not valid UTF-8"));
  target->assign(text);
  return absl::OkStatus();
}

}  // namespace sixhop::client
