#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/dispatcher.h"
#include "server/listen_address.h"

namespace sixhop::server {

// For a server that may use this many cores. 0 means all that the process may use.
DispatchLimits LimitsForCores(size_t cores);

struct ServerOptions {
  ListenAddress listen;
  DispatchLimits limits = LimitsForCores(0);
  // How long running calls get to end at shutdown, before they are cancelled.
  std::chrono::milliseconds drain_timeout{5'000};
};

// Serves an engine over gRPC, with health and reflection.
class Server {
 public:
  // `engine` must outlive the server. UNAVAILABLE if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Engine& engine,
                                                       const ServerOptions& options);

  // Turns health to NOT_SERVING, refuses new calls and drains the others. Afterwards no call runs
  // in the engine.
  ~Server();

  // With the port that was bound.
  const ListenAddress& address() const;

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
