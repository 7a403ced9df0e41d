#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/cluster/control.h"
#include "core/cluster/janitor.h"
#include "core/cluster/replicas.h"
#include "server/cluster/links.h"
#include "server/keys.h"
#include "server/room.h"
#include "server/service.h"

namespace sixhop::server {

inline constexpr size_t kMaxOutageWaits = 16;

// The parts of a cluster's node. Each uses only those before it. All are thread-safe.
struct Node {
  Node(std::string id, std::string topic_prefix, Engine& engine, std::unique_ptr<sixhop::Log> log,
       std::unique_ptr<cluster::Control> control,
       std::shared_ptr<grpc::ChannelCredentials> credentials, const RoomLimits& limits);
  ~Node();

  const std::string& id() const { return context.id; }
  // Why `room` had none at the last RefreshFull, which may block. Pings must not.
  void RefreshFull();
  absl::Status full() const;

  const std::string topic_prefix;
  const uint64_t memory_budget_bytes;
  const std::unique_ptr<sixhop::Log> log;
  Links links;
  mutable std::mutex full_mutex;  // Guards last_full.
  absl::Status last_full;
  Room room;       // Past it, writes are refused before they reach the log.
  Room hard_room;  // Past it, replicas pause. The gap takes the writes that are under way.
  const cluster::NodeContext context;
  cluster::Replicas replicas;
  const std::unique_ptr<cluster::Control> control;
  cluster::Janitor janitor;

  cluster::Slots outage_waits{kMaxOutageWaits};

  // Both are set before the first call.
  Keyring keys;
  std::map<std::string, Method, std::less<>> replica_methods;  // By service and name.
};

}  // namespace sixhop::server
