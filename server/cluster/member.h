#pragma once

#include <memory>
#include <string>

#include "core/base/cancellation.h"
#include "core/model/log.h"
#include "server/config.h"
#include "server/server.h"

namespace sixhop::server {

struct Node;

// Makes a server a node of a cluster. Its life: Open, start the server, Join, end the server,
// destroy, close the engine.
class Member {
 public:
  // Starts the node's replicas, and changes `options` into those of a node. A first start needs
  // Kafka, and waits a minute for it, here and in Join. `cancellation` ends both waits.
  static absl::StatusOr<std::unique_ptr<Member>> Open(Engine& engine,
                                                      std::unique_ptr<sixhop::Log> log,
                                                      const ClusterConfig& config,
                                                      const Cancellation& cancellation,
                                                      ServerOptions& options);
  ~Member();

  // Tells the cluster where the server is. A node that has joined before goes on without Kafka.
  absl::Status Join(const std::string& address);

 private:
  Member(std::unique_ptr<Node> node, Cancellation cancellation);

  std::unique_ptr<Node> node_;
  const Cancellation cancellation_;
};

}  // namespace sixhop::server
