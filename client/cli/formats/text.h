// Small operations on text that several formats share.
#pragma once

#include <string>
#include <string_view>

namespace sixhop::formats {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsSpace(char c) { return c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r')); }

inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Whether `text` is one or more digits.
bool AllDigits(std::string_view text);

// A column's name as it is compared: trimmed and in lower case.
std::string Folded(std::string_view name);

// The extension of a file's name, in lower case and without its dot.
std::string ExtensionOf(std::string_view path);

// A user's text for a message: quoted, escaped to ASCII and cut to a readable length.
std::string Quote(std::string_view text);

// A path for a message: as it is, unless it holds what a terminal could act on.
std::string ShowPath(const std::string& path);

}  // namespace sixhop::formats
