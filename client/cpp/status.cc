#include "client/cpp/status.h"

#include <charconv>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace sixhop::client {

std::optional<RowFailure> FindFailedRow(const absl::Status& status) {
  absl::string_view message = status.message();
  if (!absl::ConsumePrefix(&message, "row ")) return std::nullopt;
  const char* const end = message.data() + message.size();
  size_t row = 0;
  const auto [rest, error] = std::from_chars(message.data(), end, row);
  if (error != std::errc()) return std::nullopt;
  return RowFailure{row, std::string(rest, end)};
}

absl::Status ShiftFailedRow(const absl::Status& status, size_t first_row) {
  const std::optional<RowFailure> failure = FindFailedRow(status);
  if (!failure) return status;
  return {status.code(), absl::StrCat("row ", first_row + failure->row, failure->rest)};
}

bool IsBusy(const absl::Status& status) {
  return absl::IsResourceExhausted(status) &&
         absl::StartsWith(status.message(), "the server is busy");
}

bool OutcomeIsUnknown(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status) || absl::IsInternal(status) || absl::IsUnknown(status);
}

}  // namespace sixhop::client
