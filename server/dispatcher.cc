#include "server/dispatcher.h"

#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <thread>

#include "server/call.h"
#include "server/host.h"
#include "server/poller.h"

namespace sixhop::server {
namespace {

// The thread that reads a request also takes it from the queue if they share one. More threads than
// this would contend for the queue's lock.
constexpr size_t kThreadsPerQueue = 4;
constexpr size_t kWaitingCallsPerMethod = 2 * kThreadsPerQueue;
constexpr std::chrono::milliseconds kShutdownPollInterval{2};

// Registers one method the way generated code does, but always as a stream, which looks the same on
// the wire. gRPC would read a unary call's whole request before it shows the headers with the key.
class Registration final : public grpc::Service {
 public:
  Registration(const std::string& service, Method method)
      : endpoint{service, std::move(method)},
        method_(new grpc::internal::RpcServiceMethod(
            endpoint.path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr)) {
    AddMethod(method_);
    MarkMethodRaw(0);
  }

  void* handle() const { return method_->server_tag(); }

  Endpoint endpoint;

 private:
  grpc::internal::RpcServiceMethod* const method_;  // The base class owns it.
};

void WaitForZero(const std::atomic<size_t>& count, std::chrono::steady_clock::time_point deadline) {
  while (count > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kShutdownPollInterval);
  }
}

}  // namespace

struct Dispatcher::Parts {
  Parts(Engine& engine, const ServerOptions& options) : host(engine, options) {}

  Host host;
  std::deque<Registration> methods;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues;
  std::deque<Poller> pollers;  // One for each queue.
  std::deque<Route> routes;
  std::vector<std::thread> threads;
};

Dispatcher::Dispatcher(Engine& engine, std::vector<Service> services, const ServerOptions& options,
                       grpc::ServerBuilder& builder)
    : parts_(std::make_unique<Parts>(engine, options)) {
  for (Service& service : services) {
    for (Method& method : service.methods) {
      builder.RegisterService(&parts_->methods.emplace_back(service.name, std::move(method)));
    }
  }
  const size_t threads = options.limits.network_threads;
  const size_t queues = (threads + kThreadsPerQueue - 1) / kThreadsPerQueue;
  while (parts_->queues.size() < queues) {
    parts_->queues.push_back(builder.AddCompletionQueue());
    parts_->pollers.emplace_back(parts_->queues.back()->cq(), threads / queues,
                                 options.limits.max_backlog_calls);
  }
}

Dispatcher::~Dispatcher() = default;

void Dispatcher::Start(grpc::Server& server) {
  parts_->host.server = server.c_server();
  for (size_t queue = 0; queue < parts_->queues.size(); ++queue) {
    for (Registration& method : parts_->methods) {
      parts_->routes.push_back({parts_->host, method.endpoint, method.handle(),
                                parts_->queues[queue]->cq(), parts_->pollers[queue].backlog()});
      for (size_t i = 0; i < kWaitingCallsPerMethod; ++i) Call::Await(parts_->routes.back());
    }
  }
  for (size_t i = 0; i < parts_->host.options.limits.network_threads; ++i) {
    parts_->threads.emplace_back(&Poller::Run, &parts_->pollers[i % parts_->pollers.size()]);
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

DispatchStatistics Dispatcher::Statistics() const {
  DispatchStatistics statistics;
  for (const Registration& method : parts_->methods) {
    const Endpoint& endpoint = method.endpoint;
    statistics.methods.push_back(
        {endpoint.service, endpoint.method.name, endpoint.counters.Read()});
  }
  const Host& host = parts_->host;
  statistics.refusals = {host.busy_refusals, host.room.memory_refusals(),
                         host.room.disk_refusals()};
  for (size_t i = 0; i < kLaneCount; ++i) {
    statistics.queued_calls[i] = host.pools[i].queue().length();
  }
  for (const Poller& poller : parts_->pollers) {
    statistics.queued_calls[static_cast<size_t>(Lane::kRead)] += poller.backlog().length();
  }
  return statistics;
}

}  // namespace sixhop::server
