#include "server/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace sixhop::server {
namespace {

// Empty if `host` is no IP address.
std::optional<bool> IsLoopbackAddress(const std::string& host) {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  in6_addr v6{};
  if (host.starts_with('[') && host.ends_with(']') &&
      inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6);
  }
  return std::nullopt;
}

}  // namespace

bool ListenAddress::IsLoopback() const { return IsLoopbackAddress(host).value_or(false); }

absl::Status ListenAddress::CannotBind() const {
  return absl::UnavailableError("cannot bind " + ToString() +
                                "; if it is in use, stop that program or choose another port");
}

absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos) {
    ListenAddress address{.host = std::string(text.substr(0, colon))};
    if (absl::EqualsIgnoreCase(address.host, "localhost")) address.host = ListenAddress{}.host;
    const char* end = text.data() + text.size();
    const auto port = std::from_chars(text.data() + colon + 1, end, address.port);
    if (port.ec == std::errc{} && port.ptr == end && IsLoopbackAddress(address.host))
      return address;
  }
  return absl::InvalidArgumentError(
      Quote(text) + " is not an IP address and a port; write 127.0.0.1:6606, or [::1]:6606");
}

absl::Status ValidatePeerAddress(std::string_view text) {
  const size_t colon = std::min(text.rfind(':'), text.size());
  const std::string host(text.substr(0, colon));
  const bool is_name = !host.empty() && std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
  const auto port = ParseListenAddress("localhost" + std::string(text.substr(colon)));
  if ((is_name || IsLoopbackAddress(host).has_value()) && host != "0.0.0.0" && host != "[::]" &&
      port.ok() && port->port != 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(Quote(text) +
                                    " is not a host and a port to call; write db1.internal:6606");
}

}  // namespace sixhop::server
