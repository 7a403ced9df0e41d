// Vector components as text. Each is rounded once, from its digits to the nearest float32.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sixhop::formats {

// Reads the finite number that starts at `begin`, whose decimal separator is `point`. Returns where
// it ends, or null if there is none. It is fastest when `end` lies well past the number.
const char* ScanFloat(const char* begin, const char* end, char point, float& value);

// Whether all of `text` is one finite number.
bool ParseFloat(std::string_view text, char point, float& value);

// Says why ParseFloat refused `text`.
absl::Status NotAComponent(std::string_view text);
absl::Status TooManyComponents();

// Replaces `vector` with the numbers of `text`: a list with or without brackets, separated by
// commas or by white space, as JSON, Python, NumPy and PostgreSQL print it.
absl::Status ParseVector(std::string_view text, std::vector<float>& vector);

// Whether `text` starts like a list of numbers in brackets.
bool LooksLikeVector(std::string_view text);

}  // namespace sixhop::formats
