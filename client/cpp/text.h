// Text on its way into a request.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sixhop::client {

bool IsUtf8(std::string_view text);

// Copies `text` to a message's string field. A server cannot parse a message that holds invalid
// UTF-8 and so could not say where it is: INVALID_ARGUMENT names `field` instead.
absl::Status SetText(const char* field, std::string_view text, std::string* target);

// The whole of a key's or a certificate's file, which may be a pipe.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t max_bytes);

}  // namespace sixhop::client
