#include "client/cpp/connection.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"

namespace sixhop::client {
namespace {

using Stub = grpc::TemplatedGenericStub<Client::Message, Client::Message>;

constexpr char kTokenHeader[] = "sixhop-token";
constexpr char kRequestIdHeader[] = "sixhop-request-id";

absl::Status CanStart(const ClientOptions& options) {
  return options.check_cancelled ? options.check_cancelled() : absl::OkStatus();
}

gpr_timespec After(std::chrono::milliseconds pause) {
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_millis(pause.count(), GPR_TIMESPAN));
}

}  // namespace

// One call, which has one operation under way at a time.
class Connection::Exchange {
 public:
  Exchange(const Connection& connection, const ClientOptions& options, Envelope& envelope)
      : connection_(connection), options_(options), envelope_(envelope) {
    if (!envelope.token.empty()) context.AddMetadata(kTokenHeader, envelope.token);
    if (!envelope.request_id.empty()) context.AddMetadata(kRequestIdHeader, envelope.request_id);
    if (!connection.authorization_.empty()) {
      context.AddMetadata("authorization", connection.authorization_);
    }
  }

  ~Exchange() {
    queue.Shutdown();
    for (bool ok = false; queue.Next(&tag, &ok);) continue;
  }

  // Tells the server of the timeout.
  void SetDeadline() {
    context.set_deadline(After(options_.timeout - envelope_.time_spent));
    has_deadline_ = true;
  }

  // Waits for the operation, and returns whether it succeeded. Abandons the call when the timeout
  // has passed or the caller cancels.
  bool Await() {
    const gpr_timespec deadline = After(options_.timeout);
    bool ok = false;
    while (abandoned_.ok()) {
      const gpr_timespec wake = options_.check_cancelled
                                    ? gpr_time_min(deadline, After(kCancellationPollPause))
                                    : deadline;
      if (queue.AsyncNext(&tag, &ok, wake) == grpc::CompletionQueue::GOT_EVENT) return ok;
      GoOnIf(gpr_time_cmp(wake, deadline) == 0 ? TimedOut() : absl::OkStatus());
    }
    queue.Next(&tag, &ok);
    return false;
  }

  // A failure abandons the call, and becomes its outcome. So does the caller's cancellation.
  bool GoOnIf(absl::Status step) {
    if (step.ok() && options_.check_cancelled) step = options_.check_cancelled();
    if (step.ok()) return true;
    abandoned_.Update(std::move(step));
    context.TryCancel();
    return false;
  }

  // Once `status` has been received.
  absl::Status Outcome() const {
    if (!abandoned_.ok()) return abandoned_;
    const auto& trailers = context.GetServerTrailingMetadata();
    if (const auto token = trailers.find(kTokenHeader); token != trailers.end()) {
      envelope_.reply_token.assign(token->second.data(), token->second.size());
    }
    auto code = static_cast<absl::StatusCode>(status.error_code());
    // Not by this end: a server that shuts down cancels the calls that have just arrived.
    if (code == absl::StatusCode::kCancelled) code = absl::StatusCode::kUnavailable;
    // A stream has no deadline, so there this code is the server's own, with its reason.
    if (code == absl::StatusCode::kDeadlineExceeded && has_deadline_) return TimedOut();
    if (code == absl::StatusCode::kUnavailable &&
        (*connection_.channel_)->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
      return absl::UnavailableError(absl::StrCat(kNoAnswer, connection_.address_, " (",
                                                 status.error_message(), ")",
                                                 TlsHint(status.error_message(), options_)));
    }
    return {code, status.error_message()};
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  grpc::Status status;
  void* tag = this;

 private:
  absl::Status TimedOut() const {
    return absl::DeadlineExceededError(
        absl::StrCat("the server at ", connection_.address_, " did not reply within ",
                     std::chrono::duration<double>(options_.timeout).count(), " s"));
  }

  const Connection& connection_;
  const ClientOptions& options_;
  Envelope& envelope_;
  bool has_deadline_ = false;
  absl::Status abandoned_;
};

Connection::Connection(std::string_view address, const ClientOptions& options, bool keepalive)
    : address_(WithPort(address)),
      authorization_(options.api_key.empty() ? "" : "Bearer " + options.api_key),
      channel_(OpenChannel(address_, options, keepalive)) {}

absl::Status Connection::Call(const std::string& method, const Message& request, Message& reply,
                              const ClientOptions& options, Envelope& envelope) const {
  RETURN_IF_ERROR(CanStart(options));
  Exchange exchange(*this, options, envelope);
  exchange.SetDeadline();
  const auto call =
      Stub(*channel_).PrepareUnaryCall(&exchange.context, method, request, &exchange.queue);
  call->StartCall();
  call->Finish(&reply, &exchange.status, exchange.tag);
  exchange.Await();
  return exchange.Outcome();
}

absl::Status Connection::CallWithReplies(const std::string& method, const Message& request,
                                         Message& reply,
                                         const std::function<absl::Status()>& on_reply,
                                         const ClientOptions& options, Envelope& envelope) const {
  RETURN_IF_ERROR(CanStart(options));
  Exchange exchange(*this, options, envelope);
  const auto call = Stub(*channel_).PrepareCall(&exchange.context, method, &exchange.queue);
  call->StartCall(exchange.tag);
  if (exchange.Await()) {
    call->WriteLast(request, {}, exchange.tag);
    exchange.Await();
    do {
      call->Read(&reply, exchange.tag);
    } while (exchange.Await() && exchange.GoOnIf(on_reply()));
  }
  call->Finish(&exchange.status, exchange.tag);
  exchange.Await();
  return exchange.Outcome();
}

absl::Status Connection::CallWithRequests(const std::string& method, const Message& request,
                                          const std::function<absl::StatusOr<bool>()>& next_request,
                                          Message& reply, const ClientOptions& options,
                                          Envelope& envelope) const {
  RETURN_IF_ERROR(CanStart(options));
  Exchange exchange(*this, options, envelope);
  const auto call = Stub(*channel_).PrepareCall(&exchange.context, method, &exchange.queue);
  call->StartCall(exchange.tag);
  bool replied = false;
  if (exchange.Await()) {
    // A write fails when the server has ended the call, and Finish then says why.
    for (bool more = true; more;) {
      const absl::StatusOr<bool> next = next_request();
      if (!exchange.GoOnIf(next.status())) break;
      if (*next) {
        call->Write(request, exchange.tag);
      } else {
        call->WritesDone(exchange.tag);
      }
      more = exchange.Await() && *next;
    }
    call->Read(&reply, exchange.tag);
    replied = exchange.Await();
  }
  call->Finish(&exchange.status, exchange.tag);
  exchange.Await();
  RETURN_IF_ERROR(exchange.Outcome());
  return replied ? absl::OkStatus() : absl::InternalError("the server sent no reply");
}

}  // namespace sixhop::client
