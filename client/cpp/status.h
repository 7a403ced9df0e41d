// Helpers for statuses, shared by the client library and the CLI.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                 \
  do {                                                              \
    if (auto failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define CLIENT_PASTE_TOKENS(a, b) a##b
#define CLIENT_PASTE(a, b) CLIENT_PASTE_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression) \
  ASSIGN_OR_RETURN_VIA(CLIENT_PASTE(outcome, __LINE__), target, expression)
#define ASSIGN_OR_RETURN_VIA(outcome, target, expression) \
  auto outcome = (expression);                            \
  if (!outcome.ok()) return outcome.status();             \
  target = *std::move(outcome)
// NOLINTEND(bugprone-macro-parentheses)

namespace sixhop::client {

// A failure whose message starts by naming a row of the request, as in `row 57 (id "a"): ...`.
struct RowFailure {
  size_t row = 0;
  std::string rest;  // The message behind the number.
};

std::optional<RowFailure> FindFailedRow(const absl::Status& status);

// The same failure with its row, if it names one, counted from `first_row`.
absl::Status ShiftFailedRow(const absl::Status& status, size_t first_row);

// Whether the server refused a call, and did nothing, because its queues were full.
bool IsBusy(const absl::Status& status);

// Whether a write that failed in this way may have been applied all the same.
bool OutcomeIsUnknown(const absl::Status& status);

}  // namespace sixhop::client
