// What nodes report to one another, as messages.
#pragma once

#include "core/cluster/peers.h"
#include "server/call_context.h"
#include "sixhop/peer/v1/peer.pb.h"

namespace sixhop::server {

void WriteReport(const cluster::ReplicaReport& report, v1::ReplicaStatus& out);
void WriteReport(const cluster::NodeReport& report, peer::v1::PingResponse& out);
cluster::NodeReport ReadReport(const peer::v1::PingResponse& message);

void WriteSearches(const CallNotes& notes, peer::v1::ForwardResponse& out);
// Each shard answers the same queries, so they are counted once.
void NoteSearches(uint64_t count, const Diagnostics& costliest, CallNotes& notes);
void NoteSearches(const peer::v1::Searches& message, CallNotes& notes);

}  // namespace sixhop::server
