#pragma once

#include <memory>

#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/dispatcher.h"
#include "server/listen_address.h"

namespace sixhop::server {

// Serves /metrics over HTTP for Prometheus. Each scrape reads counts that the dispatcher and the
// engine keep anyway, so calls pay nothing for it.
class Metrics {
 public:
  // Listens at `metrics_listen`, which is set. UNAVAILABLE if that cannot be bound. The arguments
  // must outlive it.
  static absl::StatusOr<std::unique_ptr<Metrics>> Start(const Engine& engine,
                                                        const Dispatcher& dispatcher,
                                                        const ServerOptions& options);
  ~Metrics();

  // With the port that was bound.
  const ListenAddress& address() const;

 private:
  struct Parts;
  explicit Metrics(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
