#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/cluster/control.h"
#include "core/cluster/replicas.h"

namespace sixhop::cluster {

// A node's background work on Kafka: joining, ending moves, trimming logs and clearing away what
// has been dropped. Every piece is safe if several nodes do it at once. Thread-safe.
class Janitor {
 public:
  // The arguments must outlive it.
  Janitor(const NodeContext& node, Control& control, const Replicas& replicas)
      : node_(node), control_(control), replicas_(replicas) {}

  // Enters the node into the map. Call it before Start, which goes on trying if it has failed.
  absl::Status Join(std::string address);
  void Start();
  void RequestStop() { thread_.RequestStop(); }

  // A collection that this run is to fill, but is not filling, gets dropped.
  uint64_t run() const { return run_; }
  void SetFilling(CollectionId id, bool filling);

 private:
  absl::Status Step();
  absl::Status Tend(ShardKey key, const Placement& placement, bool trims);
  absl::Status CheckEnd(ShardKey key, uint64_t position);
  absl::Status Trim(ShardKey key, const Placement& placement);
  absl::Status ClearAway(const ClusterMap& map);
  bool IsAbandoned(const ClusterMap& map, CollectionId id) const;
  bool IsFirstUp(const std::vector<std::string>& nodes) const;
  absl::Status Change(const std::function<void(ClusterMap&)>& edit);

  const NodeContext& node_;
  Control& control_;
  const Replicas& replicas_;
  const uint64_t run_ = RandomNumber();

  // For Join, and then for the thread alone.
  std::string address_;
  bool joined_ = false;
  absl::Status problem_;
  Clock::time_point next_trim_;
  std::map<ShardKey, uint64_t> trimmed_;

  mutable std::mutex mutex_;  // Guards filling_.
  std::set<CollectionId> filling_;

  Repeater thread_;
};

// Stops every node from writing and following that shard's log.
absl::Status MarkRewound(Control& control, ShardKey key, const Cancellation& cancellation);

}  // namespace sixhop::cluster
