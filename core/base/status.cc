#include "core/base/status.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/escaping.h"

namespace sixhop {

void FailInvariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), std::string(context) + ": " + std::string(status.message())};
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxQuotedBytes = 128;
  const std::string_view shown = text.substr(0, kMaxQuotedBytes);
  return '"' + absl::CHexEscape({shown.data(), shown.size()}) +
         (shown.size() < text.size() ? "...\"" : "\"");
}

}  // namespace sixhop
