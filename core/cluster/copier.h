#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/cluster/node_context.h"

namespace sixhop::cluster {

// Copies one shard from another node into this node's engine. One thread uses it at a time.
class Copier {
 public:
  Copier(const NodeContext& node, ShardKey key) : node_(node), key_(key) {}

  // A node that is up, and whose replica is past `position`. It prefers one that is not stalled and
  // not being moved away, which may be why it is, and takes the next after each failed copy.
  std::optional<std::string> FindSource(const Placement& placement, uint64_t position) const;

  // Waits for its turn among the node's copies.
  absl::Status Copy(const std::string& source, const std::string& local_name,
                    const Cancellation& cancellation);
  // Why the last copy failed, until it is time for the next. That grows with each failure.
  absl::Status CheckDue() const;

 private:
  const NodeContext& node_;
  const ShardKey key_;
  size_t failures_ = 0;
  absl::Status failure_;
  Clock::time_point due_;
};

}  // namespace sixhop::cluster
