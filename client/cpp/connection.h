// Calls on one channel to a server. Only this and channel.h know gRPC.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/channel.h"
#include "client/cpp/client.h"

namespace sixhop::client {

// Thread-safe. Client describes the three kinds of call.
class Connection {
 public:
  using Message = Client::Message;

  Connection(std::string_view address, const ClientOptions& options);

  absl::Status Call(const std::string& method, const Message& request, Message& reply,
                    const ClientOptions& options) const;
  absl::Status CallWithReplies(const std::string& method, const Message& request, Message& reply,
                               const std::function<absl::Status()>& on_reply,
                               const ClientOptions& options) const;
  absl::Status CallWithRequests(const std::string& method, const Message& request,
                                const std::function<absl::StatusOr<bool>()>& next_request,
                                Message& reply, const ClientOptions& options) const;

 private:
  class Exchange;

  absl::Status CanStart(const ClientOptions& options) const;

  std::string address_;
  std::string authorization_;  // The header's value. Empty for none.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> channel_;
};

}  // namespace sixhop::client
