#include "server/cluster/peer_stream.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <thread>

namespace sixhop::server {

using peer::v1::ForwardStreamRequest;
using peer::v1::ForwardStreamResponse;

class PeerStream::Attempt {
 public:
  Attempt(Links& links, const Errand& errand, const Cancellation& cancellation)
      : links_(links), node_(errand.attempts.node()), cancellation_(cancellation) {
    stream_ = grpc::TemplatedGenericStub<ForwardStreamRequest, ForwardStreamResponse>(
                  links.Prepare(node_, context_))
                  .PrepareCall(&context_, PeerMethod("ForwardStream"), &queue_);
    stream_->StartCall(this);
    if (!Await()) return;
    ForwardStreamRequest request;
    *request.mutable_call() = errand.call;
    request.mutable_call()->set_request(errand.request->SerializeAsString());
    stream_->WriteLast(request, {}, this);
    Await();
  }

  ~Attempt() {
    context_.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) continue;
  }

  absl::StatusOr<bool> Read(Message& response) {
    stream_->Read(&reply_, this);
    if (Await()) {
      if (response.ParseFromString(reply_.response())) return true;
      return absl::InternalError("its reply is malformed");
    }
    grpc::Status status;
    stream_->Finish(&status, this);
    Await();
    SIXHOP_RETURN_IF_ERROR(abandoned_);
    SIXHOP_RETURN_IF_ERROR(FromPeer(status));
    return false;
  }

 private:
  // Waits for the step that is open, and returns whether it has succeeded.
  bool Await() {
    const Clock::time_point start = Clock::now();
    void* tag = nullptr;
    bool ok = false;
    while (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kErrandPollInterval) !=
           grpc::CompletionQueue::GOT_EVENT) {
      abandoned_.Update(cancellation_.Check());
      abandoned_.Update(links_.CheckAnswering(node_, start));
      if (!abandoned_.ok()) context_.TryCancel();
    }
    return ok;
  }

  Links& links_;
  const std::string node_;
  const Cancellation& cancellation_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<ForwardStreamRequest, ForwardStreamResponse>>
      stream_;
  ForwardStreamResponse reply_;
  absl::Status abandoned_;
};

PeerStream::PeerStream(Links& links, Errand errand, const Cancellation& cancellation)
    : links_(links),
      errand_(std::move(errand)),
      cancellation_(cancellation),
      ended_(!errand_.status.ok()) {}

PeerStream::~PeerStream() = default;

absl::StatusOr<bool> PeerStream::Read(Message& response) {
  while (!ended_) {
    SIXHOP_RETURN_IF_ERROR(cancellation_.Check());
    if (!attempt_) attempt_ = std::make_unique<Attempt>(links_, errand_, cancellation_);
    const absl::StatusOr<bool> more = attempt_->Read(response);
    if (more.value_or(false)) return begun_ = true;
    attempt_.reset();
    errand_.status = more.status();
    ended_ = begun_ || !errand_.attempts.Retry(errand_.status);
    std::this_thread::sleep_until(errand_.attempts.due());
  }
  SIXHOP_RETURN_IF_ERROR(Explain(errand_));
  return false;
}

}  // namespace sixhop::server
