#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/engine/engine.h"
#include "server/call_counters.h"
#include "server/keys.h"
#include "server/room.h"
#include "server/service.h"
#include "server/worker_pool.h"

namespace grpc {
class Server;
class ServerBuilder;
}  // namespace grpc

namespace sixhop::server {

struct DispatchLimits {
  size_t network_threads = 1;
  PoolLimits reads;
  PoolLimits writes;
  PoolLimits catalog;
  PoolLimits long_calls;
  PoolLimits streams;
  PoolLimits peers;
  PoolLimits parked;  // Calls whose collection is still loading. One thread serves any number.
  size_t max_backlog_calls = 4'096;  // Quick calls that wait for one group of network threads.
  // A stream ends if its caller takes longer than this over one message.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(5);
};

struct DispatchOptions {
  DispatchLimits limits;
  const Keyring* keys = nullptr;  // Null lets everyone in.
  RoomLimits room;
  std::chrono::milliseconds slow_query{0};  // 0 logs none.
  const Keyring* peer_keys = nullptr;       // Set if any method is for peers.
};

enum class Refusal { kBusy, kMemory, kDisk };
inline constexpr size_t kRefusalCount = 3;

struct DispatchStatistics {
  struct OfMethod {
    std::string service;
    std::string method;
    CallCounts counts;
  };

  std::vector<OfMethod> methods;
  std::array<uint64_t, kRefusalCount> refusals{};  // By Refusal.
  std::array<size_t, kLaneCount> queued_calls{};   // By Lane. Quick calls count as reads.
};

// Takes calls from gRPC's completion queues, and runs each where its Method says.
//
// Its life: construct, start the gRPC server, Start, Drain, shut the gRPC server down, Join,
// destroy the gRPC server, destroy.
class Dispatcher {
 public:
  Dispatcher(Engine& engine, std::vector<Service> services, const DispatchOptions& options,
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
