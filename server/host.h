// What the calls of one server share.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <string>

#include "server/call_counters.h"
#include "server/dispatcher.h"
#include "server/slow_log.h"

struct grpc_completion_queue;
struct grpc_server;

namespace sixhop::server {

struct Host {
  Host(Engine& engine, const DispatchOptions& options)
      : engine(engine),
        keys(options.keys),
        peer_keys(options.peer_keys),
        room(options.room),
        facts{.memory_budget_bytes = options.room.memory_budget_bytes},
        slow_log(options.slow_query),
        stall_timeout(options.limits.stall_timeout),
        pools{WorkerPool(options.limits.reads),   WorkerPool(options.limits.writes),
              WorkerPool(options.limits.catalog), WorkerPool(options.limits.long_calls),
              WorkerPool(options.limits.streams), WorkerPool(options.limits.peers)},
        parked(options.limits.parked) {}

  void CountRefusal(Refusal reason) {
    refusals[static_cast<size_t>(reason)].fetch_add(1, std::memory_order_relaxed);
  }

  Engine& engine;
  const Keyring* const keys;  // Null lets everyone in.
  const Keyring* const peer_keys;
  Room room;
  const ServerFacts facts;
  SlowLog slow_log;
  const std::chrono::milliseconds stall_timeout;
  grpc_server* server = nullptr;
  std::atomic<bool> draining = false;

  std::array<WorkerPool, kLaneCount> pools;  // By Lane.
  WorkerPool parked;
  std::array<std::atomic<uint64_t>, kRefusalCount> refusals{};

  // Every call changes these, so they keep away from what every call reads.
  alignas(kCacheLineBytes) std::atomic<size_t> admitted_calls = 0;
  std::atomic<size_t> calls = 0;  // With those that wait for a request.
};

struct Endpoint {
  const std::string service;
  const Method method;
  const std::string path = '/' + service + '/' + method.name;
  CallCounters counters;
};

// One method on one completion queue.
struct Route {
  Host& host;
  Endpoint& endpoint;
  void* registration;
  grpc_completion_queue* queue;
  const WaitEstimate& backlog;  // Of the quick calls on that queue.
};

}  // namespace sixhop::server
