#pragma once

#include <vector>

#include "server/cluster/node.h"
#include "server/gauge.h"

namespace sixhop::server {

// What a node knows without asking Kafka. docs/cluster.md lists them.
std::vector<Gauge> ClusterGauges(const Node& node);

}  // namespace sixhop::server
