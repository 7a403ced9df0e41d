// The keys of the JSON Lines that export writes.
#pragma once

#include <string_view>

namespace sixhop::formats {

inline constexpr std::string_view kIdKey = "id";
inline constexpr std::string_view kVectorKey = "vector";
inline constexpr std::string_view kPayloadKey = "payload";
// Beside a payload whose white space does not fit in a line: its exact text, as a string.
inline constexpr std::string_view kPayloadTextKey = "payload_text";
// True in a side file for a point that has no row in the main file.
inline constexpr std::string_view kNoVectorKey = "no_vector";

}  // namespace sixhop::formats
