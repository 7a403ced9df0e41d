// Answers errands on this node's replicas, with the handlers of a single server.
#pragma once

#include "server/cluster/errand.h"
#include "server/cluster/node.h"

namespace sixhop::server {

// The replica method that takes a ReceiptRequest.
inline constexpr const char* kReceiptMethod = "Receipt";
// The one that is AdminService.Backup without the graph and the list of fields.
inline constexpr const char* kRowsMethod = "Rows";

// Fills in the node's replica_methods from the services of a single server.
void AddReplicaMethods(Node& node, const std::vector<Service>& services);

// Answers on the calling thread, if the replicas are ready. ABORTED at once if they are not.
absl::Status AnswerHere(Node& node, const CallContext& call, Errand& errand);

// Answers for other nodes.
Service PeerService(Node& node);

}  // namespace sixhop::server
