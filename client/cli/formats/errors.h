// How readers and writers build and pass on their errors.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"

namespace sixhop::formats {

// Debian's Abseil has a string_view of its own.
inline absl::string_view AsPiece(std::string_view text) { return {text.data(), text.size()}; }
template <class Number>
  requires std::is_arithmetic_v<Number>
Number AsPiece(Number number) {
  return number;
}

template <class... Parts>
std::string Cat(const Parts&... parts) {
  return absl::StrCat(AsPiece(parts)...);
}

template <class... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(Cat(parts...));
}

// The same error with "`context`: " before its message.
inline absl::Status Within(std::string_view context, const absl::Status& error) {
  return {error.code(), absl::StrCat(AsPiece(context), ": ", error.message())};
}

}  // namespace sixhop::formats
