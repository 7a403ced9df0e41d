// An in-process gRPC server whose replies each test scripts.
#pragma once

#include <google/protobuf/message_lite.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace sixhop::client {

class FakeServer {
 public:
  // Listens on a free loopback port. Methods without a handler are UNIMPLEMENTED.
  FakeServer();
  ~FakeServer();

  const std::string& address() const;

  // Answers `method`, such as "sixhop.v1.PointService/Get". Each call runs on its own thread.
  template <class Request, class Reply>
  void On(const std::string& method,
          const std::function<absl::Status(const Request&, Reply&)>& handler) {
    OnBytes(method, [handler](const std::string& in, std::string& out) {
      Request request;
      if (!request.ParseFromString(in)) return absl::InternalError("the request does not parse");
      Reply reply;
      absl::Status status = handler(request, reply);
      out = reply.SerializeAsString();
      return status;
    });
  }

  using BytesHandler = std::function<absl::Status(const std::string& request, std::string& reply)>;
  void OnBytes(const std::string& method, BytesHandler handler);

  // Makes it play a node of a cluster: every later reply has this token, unless it is empty.
  void SetToken(const std::string& token);
  // A header of each call of `method` so far. Empty where there was none.
  std::vector<std::string> Headers(const std::string& method, const std::string& key) const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace sixhop::client
