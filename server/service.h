// The API's methods as plain functions, which know Protobuf but not gRPC.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/status.h"
#include "core/engine/engine.h"

namespace google::protobuf {
class Message;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace sixhop::server {

// The workers that run a method. Each lane has its own, so a slow disk holds up no read, and
// throttled writes hold up no Drop.
enum class Lane { kRead, kWrite, kCatalog };

struct CallContext {
  Engine& engine;
  const Cancellation& cancellation;
};

struct Method {
  using Message = google::protobuf::Message;

  std::string name;
  Lane lane;
  const Message& request_prototype;
  const Message& response_prototype;
  std::function<absl::Status(const CallContext&, const Message& request, Message& response)> handle;
  // If set and true of a request, the network thread handles it, and saves two hand-overs.
  std::function<bool(const Engine&, const Message& request)> is_quick;
  // If set, names the collection that has to be loaded before the request can be handled.
  std::string_view (*collection_of)(const Message& request) = nullptr;
  // If set, it may refuse a request from its bytes, before they take the time and memory to parse.
  absl::Status (*screen)(google::protobuf::io::ZeroCopyInputStream& request) = nullptr;
};

struct Service {
  std::string name;  // With its package.
  std::vector<Method> methods;
};

template <class Request, class Response>
Method Unary(std::string name, Lane lane,
             absl::Status (*handle)(const CallContext&, const Request&, Response&),
             bool (*is_quick)(const Engine&, const Request&) = nullptr) {
  using Message = Method::Message;
  Method method{std::move(name), lane, Request::default_instance(), Response::default_instance()};
  method.handle = [handle](const CallContext& context, const Message& request, Message& response) {
    return handle(context, static_cast<const Request&>(request), static_cast<Response&>(response));
  };
  if (is_quick != nullptr) {
    method.is_quick = [is_quick](const Engine& engine, const Message& request) {
      return is_quick(engine, static_cast<const Request&>(request));
    };
  }
  if constexpr (requires { Request().collection(); }) {
    method.collection_of = [](const Message& request) -> std::string_view {
      return static_cast<const Request&>(request).collection();
    };
  }
  return method;
}

Service CollectionService();
Service PointService();
Service SearchService();

}  // namespace sixhop::server
