// Calls on one channel to a server. Only this and channel.h know gRPC.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/channel.h"
#include "client/cpp/client.h"

namespace sixhop::client {

inline constexpr std::chrono::milliseconds kCancellationPollPause{50};
// How the message of UNAVAILABLE starts if it is not the server's own.
inline constexpr char kNoAnswer[] = "no server answers at ";

// What travels beside a call's messages. Empty headers are not sent.
struct Envelope {
  std::string token;
  std::string request_id;
  std::chrono::milliseconds time_spent{0};  // Of the timeout, by earlier attempts.
  std::string reply_token;                  // The call sets it.
};

// Thread-safe. Client describes the three kinds of call. Each is one attempt, and needs status()
// to be OK.
class Connection {
 public:
  using Message = Client::Message;

  Connection(std::string_view address, const ClientOptions& options, bool keepalive);

  const std::string& address() const { return address_; }
  // Why the address, the key or a TLS file cannot be used.
  const absl::Status& status() const { return channel_.status(); }

  absl::Status Call(const std::string& method, const Message& request, Message& reply,
                    const ClientOptions& options, Envelope& envelope) const;
  absl::Status CallWithReplies(const std::string& method, const Message& request, Message& reply,
                               const std::function<absl::Status()>& on_reply,
                               const ClientOptions& options, Envelope& envelope) const;
  absl::Status CallWithRequests(const std::string& method, const Message& request,
                                const std::function<absl::StatusOr<bool>()>& next_request,
                                Message& reply, const ClientOptions& options,
                                Envelope& envelope) const;

 private:
  class Exchange;

  std::string address_;
  std::string authorization_;  // The header's value. Empty for none.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> channel_;
};

}  // namespace sixhop::client
