#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "core/engine/engine.h"
#include "server/dispatcher.h"

namespace sixhop::server {

// The samples of one scrape, as docs/monitoring.md lists them.
std::vector<prometheus::MetricFamily> MetricsPage(const Engine& engine,
                                                  const DispatchStatistics& calls,
                                                  const ServerOptions& options);

}  // namespace sixhop::server
