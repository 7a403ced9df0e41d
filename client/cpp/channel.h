// Opens the gRPC channel that an address and options describe.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"

namespace grpc {
class Channel;
}

namespace sixhop::client {

// The largest reply that a server can be asked for.
inline constexpr int kMaxReplyBytes = 1 << 30;

// `address`, with the default port if it names none.
std::string WithPort(std::string_view address);

// Does not connect yet. Fails if the address, the API key or a TLS file cannot be used. No message
// shows the key. With `keepalive`, calls fail once the server has stopped answering pings.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& address,
                                                           const ClientOptions& options,
                                                           bool keepalive);

// A clause to append to gRPC's reason for a failed connection, where that points at the TLS
// settings. Otherwise empty.
const char* TlsHint(const std::string& reason, const ClientOptions& options);

}  // namespace sixhop::client
