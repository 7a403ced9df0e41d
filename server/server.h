#pragma once

#include <memory>
#include <optional>

#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/dispatcher.h"
#include "server/listen_address.h"
#include "server/options.h"

namespace sixhop::server {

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
