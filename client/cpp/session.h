// What the calls of a client share: its connections, and what it has seen of a cluster.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/connection.h"
#include "client/cpp/tokens.h"

namespace sixhop::client {

// Thread-safe. Calls go to one address, until it is down or lets a deadline pass. Client describes
// the three kinds of call, and which are repeated.
class Session {
 public:
  using Message = Client::Message;

  // `addresses` has commas between them.
  Session(std::string_view addresses, const ClientOptions& options);

  const std::string& address() const { return connections_[current_].address(); }

  absl::Status Call(const std::string& method, const Message& request, Message& reply,
                    const ClientOptions& options);

  // Makes one attempt at a stream.
  using Send = std::function<absl::Status(const Connection&, Envelope&)>;
  absl::Status Stream(const std::string& method, const Message& request,
                      const ClientOptions& options, const Send& send);

 private:
  // With several addresses, finds one that answers, for a call that gets only one attempt.
  absl::Status Reach(const ClientOptions& options);
  absl::Status Attempt(const Message& request, Envelope& envelope, const Send& send);
  // Passes on the outcome of a call.
  absl::Status End(const std::string& method, absl::Status status);

  std::vector<Connection> connections_;
  absl::Status usable_;
  std::atomic<size_t> current_ = 0;
  std::atomic<bool> in_cluster_ = false;  // Since a reply has had a token.
  Tokens tokens_;
};

}  // namespace sixhop::client
