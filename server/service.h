// The API's methods as plain functions, which know Protobuf but not gRPC.
//
// A method cannot be declared without the access that it needs and the collections that it names:
//
//   Unary("Count", Lane::kRead, Access::kRead, &v1::CountRequest::collection, Count)
//   ServerStream("Backup", Access::kRead, &v1::BackupRequest::collection, Backup)
//   Growing(ClientStream("Restore", Access::kAdmin, &v1::RestoreRequest::collection, Restore))
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/status.h"
#include "server/access.h"
#include "server/call_context.h"

namespace google::protobuf {
class Message;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace sixhop::server {

using Message = google::protobuf::Message;

// The workers that run a method. Each lane has its own, so a slow disk holds up no read, and
// throttled writes hold up no Drop. Those of kLong and kStream run at a lower priority.
enum class Lane {
  kRead,
  kWrite,
  kCatalog,
  kLong,    // Unary calls that may compute for seconds or more.
  kStream,  // Every streaming call.
  kPeer,    // Calls from a cluster's nodes, for which the workers of their other lanes wait.
};
inline constexpr size_t kLaneCount = 6;

// Names of collections and aliases. They borrow from a request.
using Names = absl::InlinedVector<std::string_view, 2>;

// For a method whose request names no collection.
enum class Scope {
  kWholeServer,  // Refused to keys that are limited to some collections.
  kAnyKey,       // The handler leaves out what CallContext::grant does not cover.
};

// Which collections a request names: a field, a function that lists them, or a Scope. The handler
// runs only if the key covers every one, and once the first has loaded.
template <class Request>
struct Naming {
  // NOLINTBEGIN(google-explicit-constructor): each is a way to write the same argument.
  Naming(const std::string& (Request::*field)() const)
      : names([field](const Message& request) {
          return Names{(static_cast<const Request&>(request).*field)()};
        }) {}
  Naming(Names (*list)(const Request&))
      : names([list](const Message& request) {
          return list(static_cast<const Request&>(request));
        }) {}
  Naming(Scope scope) : whole_server(scope == Scope::kWholeServer) {}
  // NOLINTEND(google-explicit-constructor)

  std::function<Names(const Message&)> names;
  bool whole_server = false;
};

// The messages of a streaming call, without their types. Handlers use Writer and Reader.
class Stream {
 public:
  virtual absl::Status Write(const Message& response) = 0;
  virtual absl::StatusOr<bool> Read(Message& request) = 0;

 protected:
  ~Stream() = default;
};

// Both block for as long as the caller is slow, and fail once it has gone or has stalled for
// minutes. The handler then returns that status. One thread at a time may use them.
template <class Response>
struct Writer {
  // Keep a message under 4 MiB, which is all that a stock client accepts.
  absl::Status Write(const Response& response) const { return stream.Write(response); }
  Stream& stream;
};

template <class Request>
struct Reader {
  // Replaces `request`. False after the last one. The first is always there: a call without one is
  // refused. In later ones, empty names are not checked against the key.
  absl::StatusOr<bool> Read(Request& request) const { return stream.Read(request); }
  Stream& stream;
};

// A handler without the types of its messages. `stream` is null in a unary call.
template <class Context>
using Handler = std::function<absl::Status(Context&, const Message& request, Message& response,
                                           Stream* stream)>;

template <class Context, class Request, class Response>
Handler<Context> Untyped(absl::Status (*handle)(Context&, const Request&, Response&)) {
  return [handle](Context& context, const Message& request, Message& response, Stream* /*stream*/) {
    return handle(context, static_cast<const Request&>(request), static_cast<Response&>(response));
  };
}

template <class Context, class Request, class Response>
Handler<Context> Untyped(absl::Status (*handle)(Context&, const Request&, Writer<Response>)) {
  return [handle](Context& context, const Message& request, Message& /*response*/, Stream* stream) {
    return handle(context, static_cast<const Request&>(request), {*stream});
  };
}

template <class Context, class Request, class Response>
Handler<Context> Untyped(absl::Status (*handle)(Context&, Reader<Request>, Response&)) {
  return [handle](Context& context, const Message& /*request*/, Message& response, Stream* stream) {
    return handle(context, {*stream}, static_cast<Response&>(response));
  };
}

struct Method {
  enum class Kind { kUnary, kServerStream, kClientStream };

  std::string name;
  Kind kind;
  Lane lane;
  Access access;
  std::function<Names(const Message& request)> names;  // Not set for a Scope.
  bool whole_server;
  const Message& request_prototype;
  const Message& response_prototype;
  Handler<const CallContext> handle;

  // Whether a network thread tries a small request itself, which saves two hand-overs. If the
  // handler then sees Pace::kQuick and returns ABORTED, a worker runs it again.
  bool quick = false;
  // If set and true of a request, it is refused while memory or the disk is nearly full.
  std::function<bool(const Message& request)> grows;
  // If set, it may refuse a request from its bytes, before they take the time and memory to parse.
  absl::Status (*screen)(google::protobuf::io::ZeroCopyInputStream& request) = nullptr;
  // Whether the call waits until the first collection that it names has loaded.
  bool waits_for_load = true;
  // Whether it takes the key of the cluster's nodes, and no API key.
  bool for_peers = false;
};

struct Service {
  std::string name;  // With its package.
  std::vector<Method> methods;
};

template <class Request, class Response>
Method Declare(std::string name, Method::Kind kind, Lane lane, Access access,
               Naming<Request> naming, Handler<const CallContext> handle) {
  return {std::move(name),
          kind,
          lane,
          access,
          std::move(naming.names),
          naming.whole_server,
          Request::default_instance(),
          Response::default_instance(),
          std::move(handle)};
}

template <class Request, class Response>
Method Unary(std::string name, Lane lane, Access access,
             std::type_identity_t<Naming<Request>> naming,
             absl::Status (*handle)(const CallContext&, const Request&, Response&)) {
  return Declare<Request, Response>(std::move(name), Method::Kind::kUnary, lane, access,
                                    std::move(naming), Untyped(handle));
}

template <class Request, class Response>
Method ServerStream(std::string name, Access access, std::type_identity_t<Naming<Request>> naming,
                    absl::Status (*handle)(const CallContext&, const Request&, Writer<Response>)) {
  return Declare<Request, Response>(std::move(name), Method::Kind::kServerStream, Lane::kStream,
                                    access, std::move(naming), Untyped(handle));
}

template <class Request, class Response>
Method ClientStream(std::string name, Access access, std::type_identity_t<Naming<Request>> naming,
                    absl::Status (*handle)(const CallContext&, Reader<Request>, Response&)) {
  return Declare<Request, Response>(std::move(name), Method::Kind::kClientStream, Lane::kStream,
                                    access, std::move(naming), Untyped(handle));
}

// For a method that adds data. A stream is asked again at each request.
inline Method Growing(Method method) {
  method.grows = [](const Message& /*request*/) { return true; };
  return method;
}

// For a method that is mostly answered within a millisecond.
inline Method Quick(Method method) {
  method.quick = true;
  return method;
}

// For a method that also works on a collection that is still loading.
inline Method WithoutLoad(Method method) {
  method.waits_for_load = false;
  return method;
}

Service CollectionService();
Service PointService();
Service SearchService();
Service DiagnosticsService();
Service AdminService();
Service ClusterService();

}  // namespace sixhop::server
