#pragma once

#include <vector>

#include "server/cluster/node.h"

namespace sixhop::server {

// The API as a node serves it, and the service for its peers. Each method keeps its declaration,
// and is answered by its Rule. Without one, a replica answers if every collection that the request
// names has one shard, and otherwise it is refused.
std::vector<Service> RoutedServices(Node& node);

}  // namespace sixhop::server
