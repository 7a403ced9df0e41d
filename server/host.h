// What the calls of one server share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string>

#include "server/call_counters.h"
#include "server/line_limit.h"
#include "server/options.h"
#include "server/slow_log.h"

struct grpc_completion_queue;
struct grpc_server;

namespace sixhop::server {

struct Host {
  Host(Engine& engine, const ServerOptions& options)
      : engine(engine),
        options(options),
        room(options.room),
        slow_log(options.slow_query),
        pools{WorkerPool(options.limits.reads),   WorkerPool(options.limits.writes),
              WorkerPool(options.limits.catalog), WorkerPool(options.limits.long_calls),
              WorkerPool(options.limits.streams), WorkerPool(options.limits.peers)},
        parked(options.limits.parked) {}

  Engine& engine;
  const ServerOptions& options;
  Room room;
  SlowLog slow_log;
  LineLimit error_lines;
  grpc_server* server = nullptr;
  std::atomic<bool> draining = false;

  std::array<WorkerPool, kLaneCount> pools;  // By Lane.
  WorkerPool parked;
  std::atomic<uint64_t> busy_refusals = 0;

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
