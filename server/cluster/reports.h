// A node's report as a message.
#pragma once

#include "core/cluster/peers.h"
#include "sixhop/peer/v1/peer.pb.h"

namespace sixhop::server {

void WriteReport(const cluster::ReplicaReport& report, v1::ReplicaStatus& out);
void WriteReport(const cluster::NodeReport& report, peer::v1::PingResponse& out);
cluster::NodeReport ReadReport(const peer::v1::PingResponse& message);

}  // namespace sixhop::server
