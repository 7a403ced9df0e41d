#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/cluster/replica.h"

namespace sixhop::cluster {

// The replicas of one node. Thread-safe.
class Replicas {
 public:
  explicit Replicas(const NodeContext& node) : node_(node) {}

  // Returns at once. The destructor waits.
  void RequestStop();

  // Deletes the copies that the stored map does not give to this node, as a crash may leave them.
  absl::Status DropStrays(const ClusterMap& map);
  // Starts and discards replicas as the map says. One thread calls it at a time.
  void Reconcile(const ClusterMap& map);

  // Null if there is none.
  std::shared_ptr<const Replica> Find(ShardKey key) const;
  // Leaves `up` and `problem` to the caller.
  NodeReport Report() const;

 private:
  using All = std::map<ShardKey, std::shared_ptr<Replica>>;

  All all() const;

  const NodeContext& node_;
  mutable std::mutex mutex_;  // Guards all_.
  All all_;                   // With those that are still deleting their copies.
};

}  // namespace sixhop::cluster
