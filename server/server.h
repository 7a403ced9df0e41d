#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/dispatcher.h"
#include "server/gauge.h"
#include "server/listen_address.h"
#include "server/tls.h"

namespace sixhop::server {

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

// Serves an engine over gRPC, with health, reflection and metrics.
class Server {
 public:
  // `engine` must outlive the server. UNAVAILABLE if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Engine& engine,
                                                       const ServerOptions& options);

  // Turns health to NOT_SERVING, refuses new calls and drains the others. Afterwards no call runs
  // in the engine.
  ~Server();

  // With the ports that were bound.
  const ListenAddress& address() const;
  const std::optional<ListenAddress>& metrics_address() const;

  DispatchStatistics Statistics() const;

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
