#include "client/cpp/connection.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace sixhop::client {
namespace {

using google::protobuf::MessageLite;

constexpr int kMaxReconnectPauseMilliseconds = 2'000;

// Without a port gRPC would try 443.
std::string WithPort(std::string_view address) {
  std::string result(address);
  if (address.find(':') == std::string_view::npos || address.ends_with(']')) {
    result += kDefaultAddress.substr(kDefaultAddress.find(':'));
  }
  return result;
}

// gRPC would take a port modulo 65,536, and so reach another server.
bool IsHostAndPort(absl::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  return colon > 0 && !absl::StrContains(address, '/') &&
         absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 1 && port <= UINT16_MAX;
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  // Despite its name, this is the time that gRPC gives an attempt to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                   static_cast<int>(options.connect_timeout.count()));
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kMaxReconnectPauseMilliseconds);
  // The retry layer costs time on every call and keeps a copy of each request.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A proxy that the environment names for the web must not receive database traffic.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Two clients get two sockets.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

Connection::Connection(std::string_view address, const ClientOptions& options)
    : address_(WithPort(address)),
      channel_(IsHostAndPort(address_) ? OpenChannel(address_, options) : nullptr) {}

absl::Status Connection::Call(const std::string& method, const MessageLite& request,
                              MessageLite& reply, std::chrono::milliseconds timeout) const {
  if (channel_ == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the address is \"", absl::CHexEscape(address_),
                     "\"; use HOST:PORT, with a port from 1 to 65535"));
  }
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                    gpr_time_from_millis(timeout.count(), GPR_TIMESPAN)));
  grpc::Status status;
  const auto call = grpc::TemplatedGenericStub<MessageLite, MessageLite>(channel_).PrepareUnaryCall(
      &context, method, request, &queue);
  call->StartCall();
  call->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  queue.Shutdown();
  while (queue.Next(&tag, &ok)) continue;
  if (status.ok()) return absl::OkStatus();

  std::string message = status.error_message();
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    message = absl::StrCat("the server at ", address_, " did not reply within ",
                           std::chrono::duration<double>(timeout).count(), " s");
  } else if (status.error_code() == grpc::StatusCode::UNAVAILABLE &&
             channel_->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    message = absl::StrCat("no server answers at ", address_, " (", message, ")");
  }
  return {static_cast<absl::StatusCode>(status.error_code()), message};
}

}  // namespace sixhop::client
