// Statuses in tests.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/status.h"

namespace sixhop::test {

// Ends the test as a failure, from any depth. It throws, so other threads belong in std::async.
[[noreturn]] void FailTest(const std::string& message,
                           std::source_location where = std::source_location::current());

// Ends the test unless the call succeeded.
void Must(const absl::Status& status, std::source_location where = std::source_location::current());

template <class T>
T Must(absl::StatusOr<T> result, std::source_location where = std::source_location::current()) {
  Must(result.status(), where);
  return *std::move(result);
}

// Whether the call failed with that code, and a message that holds each of the words.
testing::AssertionResult Fails(const absl::Status& status, absl::StatusCode code,
                               std::initializer_list<std::string_view> words = {});

template <class T>
testing::AssertionResult Fails(const absl::StatusOr<T>& result, absl::StatusCode code,
                               std::initializer_list<std::string_view> words = {}) {
  return Fails(result.status(), code, words);
}

inline constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
inline constexpr auto kNotFound = absl::StatusCode::kNotFound;
inline constexpr auto kExists = absl::StatusCode::kAlreadyExists;
inline constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;
inline constexpr auto kUnavailable = absl::StatusCode::kUnavailable;
inline constexpr auto kDataLoss = absl::StatusCode::kDataLoss;
inline constexpr auto kCancelled = absl::StatusCode::kCancelled;

}  // namespace sixhop::test
