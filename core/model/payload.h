// Payloads: JSON objects, kept as the text that the user gave. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace sixhop {

// INVALID_ARGUMENT unless `payload` is a JSON object within the limits of size and depth.
absl::Status ValidatePayload(std::string_view payload);

// Applies a JSON merge patch (RFC 7396). Both texts have passed ValidatePayload, except that
// `payload` may be empty for none. INVALID_ARGUMENT if the result passes the size limit.
absl::StatusOr<std::string> MergePatch(std::string_view payload, std::string_view patch);

}  // namespace sixhop
