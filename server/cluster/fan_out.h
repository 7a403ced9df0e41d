#pragma once

#include <span>

#include "server/cluster/errand.h"
#include "server/cluster/node.h"

namespace sixhop::server {

// Runs unary errands side by side, and returns when each has its status. Those that this node is to
// try first, and can answer at once, run on the calling thread while the others travel.
void FanOut(Node& node, const CallContext& call, std::span<Errand> errands);

}  // namespace sixhop::server
