// How a Client reaches its server.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sixhop::client {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:6606";

// Paths of PEM files, which are read when the Client is made.
struct TlsOptions {
  // The authorities that may have signed the server's certificate. Empty for the system's.
  std::string ca_cert;
  // For mutual TLS: the client's certificate and its private key. Both or neither.
  std::string client_cert;
  std::string client_key;
  // The name that the server's certificate must hold. Empty for the host of the address.
  std::string server_name;
};

struct ClientOptions {
  // The deadline of each request. A call that takes several requests gives it to each, and a
  // stream to each of its messages.
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  // For how long, within the deadline, a request is sent again while the server is busy, and a
  // write while a cluster is unavailable. Zero for not at all.
  std::chrono::milliseconds retry_time = std::chrono::seconds(20);
  // How long a server may take to accept the connection.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(3);
  // Upsert and SearchBatch split their input into requests of about this size.
  size_t request_bytes = size_t{4} << 20;
  // Requests of one Upsert that are under way at once.
  size_t requests_in_flight = 3;
  // Goes with every request. Empty for none. Without `tls` it travels in the clear.
  std::string api_key;
  std::optional<TlsOptions> tls;
  // If set, a call that waits asks it several times a second, and ends with its first failure.
  std::function<absl::Status()> check_cancelled;
};

}  // namespace sixhop::client
