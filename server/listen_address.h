#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace sixhop::server {

struct ListenAddress {
  std::string host = "127.0.0.1";  // An IP address. One of version 6 is in brackets.
  uint16_t port = 6606;            // 0 picks a free one.

  std::string ToString() const { return host + ':' + std::to_string(port); }
  bool IsLoopback() const;
  absl::Status CannotBind() const;
};

// Reads HOST:PORT, where HOST is an IP address or "localhost". Looks up no name.
absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text);

// INVALID_ARGUMENT unless it is HOST:PORT that another machine could call. HOST may be a name.
absl::Status ValidatePeerAddress(std::string_view text);

}  // namespace sixhop::server
