// One channel to a server. This is the only part of the client that knows gRPC.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/cpp/client.h"

namespace google::protobuf {
class MessageLite;
}
namespace grpc {
class Channel;
}

namespace sixhop::client {

// The largest reply that a server can be asked for.
inline constexpr int kMaxReplyBytes = 1 << 30;

// Thread-safe.
class Connection {
 public:
  Connection(std::string_view address, const ClientOptions& options);

  // Calls a unary `method`, such as "/sixhop.v1.PointService/Get", and waits for its reply.
  absl::Status Call(const std::string& method, const google::protobuf::MessageLite& request,
                    google::protobuf::MessageLite& reply, std::chrono::milliseconds timeout) const;

 private:
  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;  // Null if the address is not valid.
};

}  // namespace sixhop::client
