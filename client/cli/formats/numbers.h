// Vector components as text. Each is rounded once, from its digits to the nearest float32.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sixhop::formats {

// Whether all of `text` is one finite number, whose decimal separator is `point`.
bool ParseFloat(std::string_view text, char point, float& value);

// The same for many texts, and faster, given Input::kPaddingBytes readable bytes after each.
// Returns how many come before the first that is no number.
size_t ParsePaddedFloats(std::span<const std::string_view> texts, char point, float* values);

// Says why ParseFloat refused `text`.
absl::Status NotAComponent(std::string_view text);
absl::Status TooManyComponents();

// Replaces `vector` with the numbers of `text`: a list with or without brackets, separated by
// commas or by white space, as JSON, Python, NumPy and PostgreSQL print it.
absl::Status ParseVector(std::string_view text, std::vector<float>& vector);

// Whether `text` starts like a list of numbers in brackets.
bool LooksLikeVector(std::string_view text);

}  // namespace sixhop::formats
