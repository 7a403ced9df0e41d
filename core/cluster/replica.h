#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/cluster/copier.h"
#include "core/cluster/receipts.h"
#include "core/cluster/repeater.h"

namespace sixhop::cluster {

// What a read asks of a replica.
struct Freshness {
  uint64_t needed = 0;
  uint64_t wanted = 0;  // Needed too, unless the replica is stalled.
};

// One node's copy of one shard: a collection of the node's engine, and a thread that fetches it
// from a peer if need be, and then applies the log to it. Thread-safe.
class Replica {
 public:
  Replica(const NodeContext& node, ShardKey key, const CollectionEntry& entry);

  // Takes over the options and the placement. One thread calls it at a time.
  void Update(const CollectionEntry& entry);
  // Both return at once. Discard also deletes the copy.
  void RequestStop() { thread_.RequestStop(); }
  void Discard();
  bool discarded() const { return discarded_; }
  bool finished() const { return thread_.finished(); }

  // The collection, once it is that fresh. ABORTED if it is not by that time but may yet be, or at
  // once while it loads, without `waits_for_load`. `log` says why the node cannot reach the log.
  absl::StatusOr<Collection> Await(Freshness freshness, Clock::time_point until,
                                   bool waits_for_load, const absl::Status& log) const;
  // Of a record that it has applied.
  absl::StatusOr<Receipt> ReceiptOf(uint64_t offset) const;

  ReplicaReport Report() const;
  uint64_t memory_bytes() const;
  // Why it is stalled.
  absl::Status problem() const;

 private:
  std::chrono::milliseconds Step();
  absl::Status Follow();
  absl::StatusOr<Collection> Fetch();
  absl::Status Open();
  // Deletes its rows, so that the next step copies another's.
  absl::Status StartOver();
  bool IsSmallerElsewhere() const;
  std::optional<std::string> FindSource() const;
  absl::Status Publish(const Collection& collection, const std::function<void()>& change);

  const NodeContext& node_;
  const ShardKey key_;
  const std::string name_;  // For messages.
  const std::string local_name_;
  std::atomic<bool> discarded_ = false;

  // For the thread alone.
  Follower follower_;
  Copier copier_;
  Setbacks setbacks_;
  bool settled_ = false;

  bool options_refused_ = false;  // For Update alone.

  mutable std::mutex mutex_;  // Guards the members below. Only the thread changes the last five.
  mutable std::condition_variable progressed_;
  CollectionConfig config_;
  Placement placement_;
  std::optional<Collection> collection_;
  Receipts receipts_;
  ShardState state_;
  uint64_t least_position_ = 0;  // One that began empty serves nothing before it has caught up.
  absl::Status problem_;

  Repeater thread_;
};

}  // namespace sixhop::cluster
