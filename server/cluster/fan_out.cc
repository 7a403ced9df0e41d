#include "server/cluster/fan_out.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <list>
#include <optional>

#include "server/cluster/replica_calls.h"
#include "server/cluster/reports.h"

namespace sixhop::server {
namespace {

using peer::v1::ForwardRequest;
using peer::v1::ForwardResponse;

constexpr std::chrono::milliseconds kBriefTimeout = kMaxReplicaWait * 3 / 2;

// An errand that is with another node, or waits for its next attempt.
struct Trip {
  Errand& errand;
  std::optional<grpc::ClientContext> context;  // Set during an attempt.
  std::unique_ptr<grpc::ClientAsyncResponseReader<ForwardResponse>> reader;
  Clock::time_point started;
  ForwardResponse reply;
  grpc::Status status;
};

class Trips {
 public:
  Trips(Links& links, const CallContext& call)
      : links_(links), cancellation_(call.cancellation), notes_(call.notes()) {}

  void Add(Errand& errand) {
    if (!queue_) queue_.emplace();
    if (errand.request != nullptr) errand.request->SerializeToString(errand.call.mutable_request());
    Start(trips_.emplace_back(errand));
  }

  void AwaitAll() {
    while (!trips_.empty()) {
      void* tag = nullptr;
      bool ok = false;
      if (queue_->AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kErrandPollInterval) ==
          grpc::CompletionQueue::GOT_EVENT) {
        End(*static_cast<Trip*>(tag));
      }
      Tend();
    }
  }

 private:
  void Start(Trip& trip) {
    static const std::string method = PeerMethod("Forward");
    grpc::ClientContext& context = trip.context.emplace();
    if (trip.errand.attempts.effort() == Effort::kBrief) {
      context.set_deadline(std::chrono::system_clock::now() + kBriefTimeout);
    }
    trip.started = Clock::now();
    trip.reader = grpc::TemplatedGenericStub<ForwardRequest, ForwardResponse>(
                      links_.Prepare(trip.errand.attempts.node(), context))
                      .PrepareUnaryCall(&context, method, trip.errand.call, &*queue_);
    trip.reader->StartCall();
    trip.reader->Finish(&trip.reply, &trip.status, &trip);
  }

  void End(Trip& trip) {
    trip.reader.reset();
    trip.context.reset();
    Errand& errand = trip.errand;
    errand.status = FromPeer(trip.status);
    errand.position = trip.reply.position();
    NoteSearches(trip.reply.searches(), notes_);
    if (errand.status.ok() && errand.response != nullptr &&
        !errand.response->ParseFromString(trip.reply.response())) {
      errand.status = absl::InternalError("its reply is malformed");
    }
    if (IsReplicaFault(errand.status) && Clock::now() - trip.started >= kMaxReplicaWait &&
        cancellation_.Check().ok()) {
      links_.NoteLate(errand.attempts.node());
    }
    if (!errand.attempts.Retry(errand.status)) {
      trips_.remove_if([&](const Trip& each) { return &each == &trip; });
    }
  }

  // Starts the attempts that are due, and cuts short those that nobody will answer or read.
  void Tend() {
    const absl::Status caller = cancellation_.Check();
    const Clock::time_point now = Clock::now();
    trips_.remove_if([&](Trip& trip) {
      if (trip.context) {
        const bool silent = now - trip.started >= kErrandPollInterval &&
                            !links_.CheckAnswering(trip.errand.attempts.node(), trip.started).ok();
        if (silent || !caller.ok()) trip.context->TryCancel();
        return false;
      }
      if (!caller.ok()) trip.errand.status = caller;
      if (caller.ok() && now >= trip.errand.attempts.due()) Start(trip);
      return !caller.ok();
    });
  }

  Links& links_;
  const Cancellation& cancellation_;
  CallNotes& notes_;
  std::optional<grpc::CompletionQueue> queue_;
  std::list<Trip> trips_;
};

}  // namespace

void FanOut(Node& node, const CallContext& call, std::span<Errand> errands) {
  Trips trips(node.links, call);
  const auto is_own = [&](const Errand& errand) { return errand.attempts.node() == node.id(); };
  for (Errand& errand : errands) {
    if (errand.status.ok() && !is_own(errand)) trips.Add(errand);
  }
  for (Errand& errand : errands) {
    if (!errand.status.ok() || !is_own(errand)) continue;
    errand.status = AnswerHere(node, call, errand);
    // A replica that is not ready is waited for as another node's would be, beside the others.
    if (absl::IsAborted(errand.status) || errand.attempts.Retry(errand.status)) trips.Add(errand);
  }
  trips.AwaitAll();
}

}  // namespace sixhop::server
