// Bad input and failed I/O are statuses. A broken invariant aborts.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define SIXHOP_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status sixhop_status = (expression); !sixhop_status.ok()) { \
      return sixhop_status;                                               \
    }                                                                     \
  } while (false)

#define SIXHOP_JOIN_INNER(a, b) a##b
#define SIXHOP_JOIN(a, b) SIXHOP_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SIXHOP_ASSIGN_OR_RETURN(target, expression)         \
  auto SIXHOP_JOIN(sixhop_result, __LINE__) = (expression); \
  if (!SIXHOP_JOIN(sixhop_result, __LINE__).ok()) {         \
    return SIXHOP_JOIN(sixhop_result, __LINE__).status();   \
  }                                                         \
  target = *std::move(SIXHOP_JOIN(sixhop_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

#define SIXHOP_CHECK(condition) \
  ((condition) ? void() : ::sixhop::FailInvariant(#condition, __FILE__, __LINE__))

namespace sixhop {

[[noreturn]] void FailInvariant(const char* condition, const char* file, int line);

// The same status with "`context`: " before its message. OK stays OK.
absl::Status Annotate(const absl::Status& status, std::string_view context);

// A user's text for a message or a log: quoted, escaped to ASCII and cut to a readable length.
std::string Quote(std::string_view text);

}  // namespace sixhop
