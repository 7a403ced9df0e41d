#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/engine/engine.h"
#include "server/service.h"
#include "server/worker_pool.h"

namespace grpc {
class ServerBuilder;
}  // namespace grpc

namespace sixhop::server {

struct DispatchLimits {
  size_t network_threads = 1;
  PoolLimits reads;
  PoolLimits writes;
  PoolLimits catalog;
  PoolLimits parked;  // Calls whose collection is still loading. One thread serves any number.
};

// Takes unary calls from gRPC's completion queues, and runs each where its Method says.
//
// Its life: construct, start the gRPC server, Start, Drain, shut the gRPC server down, Join,
// destroy the gRPC server, destroy.
class Dispatcher {
 public:
  Dispatcher(Engine& engine, std::vector<Service> services, const DispatchLimits& limits,
             grpc::ServerBuilder& builder);
  ~Dispatcher();

  void Start();
  // Answers new calls with UNAVAILABLE, and waits for the others to end, or for the deadline.
  void Drain(std::chrono::steady_clock::time_point deadline);
  void Join();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
