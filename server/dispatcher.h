#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/engine/engine.h"
#include "server/call_counters.h"
#include "server/options.h"
#include "server/service.h"

namespace grpc {
class Server;
class ServerBuilder;
}  // namespace grpc

namespace sixhop::server {

inline constexpr size_t kRefusalCount = 3;

struct DispatchStatistics {
  struct OfMethod {
    std::string service;
    std::string method;
    CallCounts counts;
  };

  std::vector<OfMethod> methods;
  std::array<uint64_t, kRefusalCount> refusals{};  // For being busy, for memory, for the disk.
  std::array<size_t, kLaneCount> queued_calls{};   // By Lane. Quick calls count as reads.
};

// Takes calls from gRPC's completion queues, and runs each where its Method says.
//
// Its life: construct, start the gRPC server, Start, Drain, shut the gRPC server down, Join,
// destroy the gRPC server, destroy.
class Dispatcher {
 public:
  // The engine and the options must outlive it.
  Dispatcher(Engine& engine, std::vector<Service> services, const ServerOptions& options,
             grpc::ServerBuilder& builder);
  ~Dispatcher();

  void Start(grpc::Server& server);
  // Answers new calls with UNAVAILABLE, and waits for the others to end, or for the deadline.
  void Drain(std::chrono::steady_clock::time_point deadline);
  void Join();

  // Thread-safe, once started.
  DispatchStatistics Statistics() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
