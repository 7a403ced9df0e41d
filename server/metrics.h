#pragma once

#include <cstdint>
#include <memory>

#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/dispatcher.h"
#include "server/gauge.h"
#include "server/listen_address.h"

namespace sixhop::server {

// Serves /metrics over HTTP for Prometheus. Each scrape reads counts that the dispatcher and the
// engine keep anyway, so calls pay nothing for it. docs/monitoring.md lists the metrics.
class Metrics {
 public:
  // Both must outlive it, and `more` may be unset. UNAVAILABLE if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<Metrics>> Start(const ListenAddress& address,
                                                        const Engine& engine,
                                                        const Dispatcher& dispatcher,
                                                        uint64_t memory_budget_bytes, Gauges more);
  ~Metrics();

  // With the port that was bound.
  const ListenAddress& address() const;

 private:
  struct Parts;
  explicit Metrics(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::server
