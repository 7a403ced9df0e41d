#include "server/dispatcher.h"

#include <google/protobuf/message.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <array>
#include <atomic>
#include <deque>
#include <thread>

#include "server/logging.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

// The thread that reads a request also takes it from the queue if they share one. More threads than
// this would contend for the queue's lock.
constexpr size_t kThreadsPerQueue = 4;
constexpr size_t kWaitingCallsPerMethod = 2 * kThreadsPerQueue;
// A network thread parses no more. The widest vector takes half of it.
constexpr size_t kMaxQuickRequestBytes = size_t{128} << 10;
// Holds the messages of a usual search.
constexpr size_t kFirstArenaBlockBytes = 4'096;
constexpr size_t kMaxArenaBlockBytes = size_t{256} << 10;
constexpr std::chrono::milliseconds kShutdownPollInterval{2};
constexpr std::chrono::milliseconds kLoadPollInterval{25};

// Registers methods the way generated code does, but for bytes: gRPC would answer a request that it
// cannot parse with INTERNAL.
class RawService final : public grpc::Service {
 public:
  explicit RawService(server::Service definition) : definition_(std::move(definition)) {
    for (const Method& method : definition_.methods) {
      paths_.push_back('/' + definition_.name + '/' + method.name);
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.back().c_str(), grpc::internal::RpcMethod::NORMAL_RPC, nullptr));
      MarkMethodRaw(static_cast<int>(paths_.size()) - 1);
    }
  }

  using grpc::Service::RequestAsyncUnary;
  int method_count() const { return static_cast<int>(paths_.size()); }
  const Method& method(int index) const { return definition_.methods[index]; }
  const std::string& path(int index) const { return paths_[index]; }

 private:
  const server::Service definition_;
  std::deque<std::string> paths_;  // gRPC keeps pointers into them.
};

// What all calls share.
struct Host {
  Engine& engine;
  std::array<WorkerPool, 3> pools;  // By Lane.
  WorkerPool parked;
  Grant grant;
  ServerFacts facts;
  std::atomic<bool> draining = false;
  std::atomic<size_t> admitted_calls = 0;
  std::atomic<size_t> calls = 0;  // With those that wait for a request.
};

struct Route {
  Host& host;
  RawService& service;
  int method;
  grpc::ServerCompletionQueue& queue;
};

// One call, from waiting for a request until gRPC has both sent the reply and closed the call. Then
// it deletes itself.
class Call {
 public:
  // What the completion queue returns.
  struct Event {
    Call* call;
    void (Call::*handle)(bool ok);
  };

  static void Await(const Route& route) { (new Call(route))->Listen(); }

 private:
  explicit Call(const Route& route) : route_(route) { ++route_.host.calls; }
  ~Call() {
    if (admitted_) --route_.host.admitted_calls;
    --route_.host.calls;
  }

  const Method& method() const { return route_.service.method(route_.method); }

  void Listen() {
    context_.AsyncNotifyWhenDone(&closed_);
    route_.service.RequestAsyncUnary(route_.method, &context_, &bytes_, &responder_, &route_.queue,
                                     &route_.queue, &arrived_);
  }

  void OnArrived(bool ok) {
    // The server is shutting down, and gRPC sends no other event for a call that never began.
    if (!ok) return delete this;
    ++open_events_;  // So that this outlives its reply.
    Admit();
    Await(route_);  // Only now, so that the caller does not wait for it.
    Release();
  }

  void OnClosed(bool /*ok*/) {
    cancelled_ = context_.IsCancelled();
    Release();
  }

  void OnReplied(bool /*ok*/) { Release(); }

  void Release() {
    if (--open_events_ == 0) delete this;
  }

  void Admit() {
    if (route_.host.draining) return Fail(absl::UnavailableError("the server is shutting down"));
    admitted_ = true;
    ++route_.host.admitted_calls;

    request_bytes_ = bytes_.Length();
    if (method().is_quick && request_bytes_ <= kMaxQuickRequestBytes) {
      if (const absl::Status parsed = Parse(); !parsed.ok()) return Fail(parsed);
      if (method().is_quick(Context({}), *request_)) return Answer();
    }
    QueueInLane();
  }

  void QueueInLane() {
    Queue(route_.host.pools[static_cast<size_t>(method().lane) % 3], [this] { Run(); });
  }

  // Gives the worker back for a while. Calls that kept theirs through a long load would leave none
  // for the collections that are ready.
  void Park() {
    Queue(route_.host.parked, [this, until = std::chrono::steady_clock::now() + kLoadPollInterval] {
      std::this_thread::sleep_until(until);
      QueueInLane();
    });
  }

  void Queue(WorkerPool& pool, std::function<void()> run) {
    if (!pool.Submit(request_bytes_, std::move(run))) {
      Fail(absl::ResourceExhaustedError(
          "the server is busy and its queue is full; try again, with fewer calls at a time"));
    }
  }

  absl::Status Parse() {
    if (method().screen != nullptr) {
      grpc::ProtoBufferReader reader(&bytes_);
      SIXHOP_RETURN_IF_ERROR(method().screen(reader));
    }
    request_ = method().request_prototype.New(&arena_);
    const bool parsed = [&] {
      grpc::ProtoBufferReader reader(&bytes_);
      return request_->ParseFromZeroCopyStream(&reader);
    }();
    bytes_.Clear();
    return parsed ? absl::OkStatus() : ExplainParseFailure(*request_);
  }

  absl::Status CheckCaller() const {
    const gpr_timespec deadline = context_.raw_deadline();
    if (gpr_time_cmp(gpr_now(deadline.clock_type), deadline) >= 0) {
      return absl::DeadlineExceededError("the call's deadline has passed");
    }
    return cancelled_ ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

  void Run() {
    absl::Status status = CheckCaller();
    if (status.ok() && request_ == nullptr) status = Parse();
    if (!status.ok()) return Fail(status);
    if (method().names && method().waits_for_load && !method().names(*request_).empty()) {
      const auto collection = route_.host.engine.Find(method().names(*request_)[0]);
      if (collection.ok() && collection->loading()) return Park();
    }
    Answer();
  }

  CallContext Context(const Cancellation& cancellation) {
    return {route_.host.engine, cancellation, route_.host.grant, route_.host.facts, notes_};
  }

  void Answer() {
    Message& response = *method().response_prototype.New(&arena_);
    const Cancellation cancellation([this] { return CheckCaller(); });
    const absl::Status status =
        method().handle(Context(cancellation), *request_, response, nullptr);
    if (!status.ok()) return Fail(status);
    const grpc::Slice slice(response.ByteSizeLong());
    response.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
    responder_.Finish(grpc::ByteBuffer(&slice, 1), grpc::Status::OK, &replied_);
  }

  void Fail(const absl::Status& status) {
    const bool our_fault = absl::IsDataLoss(status) || absl::IsInternal(status) ||
                           (absl::IsUnavailable(status) && admitted_);
    const std::string text = StatusText(status);
    Log(our_fault ? LogLevel::kError : LogLevel::kDebug,
        route_.service.path(route_.method) + ": " + text);
    responder_.FinishWithError({static_cast<grpc::StatusCode>(status.code()), text}, &replied_);
  }

  google::protobuf::ArenaOptions ArenaOptions() {
    google::protobuf::ArenaOptions options;
    options.initial_block = first_block_.data();
    options.initial_block_size = first_block_.size();
    options.max_block_size = kMaxArenaBlockBytes;
    return options;
  }

  const Route& route_;
  Event arrived_{this, &Call::OnArrived};
  Event replied_{this, &Call::OnReplied};
  Event closed_{this, &Call::OnClosed};
  std::atomic<int> open_events_ = 2;  // replied_ and closed_.
  std::atomic<bool> cancelled_ = false;
  CallNotes notes_;
  bool admitted_ = false;
  size_t request_bytes_ = 0;

  grpc::ServerContext context_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  grpc::ByteBuffer bytes_;
  alignas(std::max_align_t) std::array<char, kFirstArenaBlockBytes> first_block_;
  google::protobuf::Arena arena_{ArenaOptions()};
  Message* request_ = nullptr;  // Set once parsed.
};

void Poll(grpc::ServerCompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    const Call::Event event = *static_cast<Call::Event*>(tag);
    (event.call->*event.handle)(ok);
  }
}

void WaitForZero(const std::atomic<size_t>& count, std::chrono::steady_clock::time_point deadline) {
  while (count > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kShutdownPollInterval);
  }
}

}  // namespace

struct Dispatcher::Parts {
  const size_t network_threads;
  Host host;
  std::deque<RawService> services;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues;
  std::deque<Route> routes;
  std::vector<std::thread> threads;
};

Dispatcher::Dispatcher(Engine& engine, std::vector<Service> services, const DispatchLimits& limits,
                       grpc::ServerBuilder& builder)
    : parts_(new Parts{
          limits.network_threads,
          {engine,
           {WorkerPool(limits.reads), WorkerPool(limits.writes), WorkerPool(limits.catalog)},
           WorkerPool(limits.parked)}}) {
  for (Service& service : services) {
    builder.RegisterService(&parts_->services.emplace_back(std::move(service)));
  }
  while (parts_->queues.size() * kThreadsPerQueue < limits.network_threads) {
    parts_->queues.push_back(builder.AddCompletionQueue());
  }
}

Dispatcher::~Dispatcher() = default;

void Dispatcher::Start() {
  for (const auto& queue : parts_->queues) {
    for (RawService& service : parts_->services) {
      for (int method = 0; method < service.method_count(); ++method) {
        parts_->routes.push_back({parts_->host, service, method, *queue});
        for (size_t i = 0; i < kWaitingCallsPerMethod; ++i) Call::Await(parts_->routes.back());
      }
    }
  }
  for (size_t i = 0; i < parts_->network_threads; ++i) {
    parts_->threads.emplace_back(Poll, std::ref(*parts_->queues[i % parts_->queues.size()]));
  }
}

void Dispatcher::Drain(std::chrono::steady_clock::time_point deadline) {
  parts_->host.draining = true;
  WaitForZero(parts_->host.admitted_calls, deadline);
}

void Dispatcher::Join() {
  // gRPC aborts if a call uses a queue that was shut down. Only a call makes another.
  WaitForZero(parts_->host.calls, std::chrono::steady_clock::time_point::max());
  for (const auto& queue : parts_->queues) queue->Shutdown();
  for (std::thread& thread : parts_->threads) thread.join();
}

}  // namespace sixhop::server
