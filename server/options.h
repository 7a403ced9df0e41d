// What a Server is started with.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "server/gauge.h"
#include "server/keys.h"
#include "server/listen_address.h"
#include "server/room.h"
#include "server/service.h"
#include "server/tls.h"
#include "server/worker_pool.h"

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

// For a server that may use this many cores and this much memory. 0 means all the cores that the
// process may use, and any amount.
DispatchLimits LimitsForCores(size_t cores, uint64_t memory_budget_bytes = 0);

// Every service of the API.
std::vector<Service> AllServices();

struct ServerOptions {
  ListenAddress listen;
  DispatchLimits limits = LimitsForCores(0);
  // How long running calls get to end at shutdown, before they are cancelled.
  std::chrono::milliseconds drain_timeout{5'000};
  const Keyring* keys = nullptr;  // Must outlive the server. Null lets everyone in.
  TlsFiles tls;
  RoomLimits room;
  std::chrono::milliseconds slow_query{0};  // 0 logs none.
  std::optional<ListenAddress> metrics_listen;
  std::function<std::vector<Service>()> services = AllServices;
  // For a node of a cluster. The keys must outlive the server.
  const Keyring* peer_keys = nullptr;
  Gauges gauges;
};

}  // namespace sixhop::server
