// What a node knows of the others, and of itself.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/cluster/map.h"
#include "core/model/store.h"

namespace sixhop::cluster {

enum class ReplicaState { kLoading, kFollowing, kStalled };

struct ReplicaReport {
  ReplicaState state = ReplicaState::kLoading;
  uint64_t position = 0;  // Applied and synced. 0 while it has nothing to serve.
  uint64_t point_count = 0;
  uint64_t digest = 0;
  std::string problem;
};

struct NodeReport {
  bool up = false;
  std::string problem;  // Why it is down, or else why it has no room for more data.
  uint64_t memory_bytes = 0;
  // Of a node that is down, as they last were.
  std::map<ShardKey, ReplicaReport> replicas;
  int64_t spare_bytes = 0;  // Of its memory budget.

  // A replica that the node has not reported yet is loading.
  const ReplicaReport& Of(ShardKey key) const;
};

// Thread-safe.
class Peers {
 public:
  using BackupConsumer = std::function<absl::Status(const Store::ChunkSource& next)>;

  virtual ~Peers() = default;

  // A fraction of a second old, and never null. It does not wait.
  virtual std::shared_ptr<const NodeReport> Report(const std::string& node) const = 0;
  // Passes `consume` a backup of that node's replica, with its receipts.
  virtual absl::Status Copy(const std::string& node, ShardKey key, const BackupConsumer& consume,
                            const Cancellation& cancellation) = 0;
};

// The replicas of one shard, as they were last reported.
struct Holders {
  struct Holder {
    std::string node;
    bool up = false;
    ReplicaState state = ReplicaState::kLoading;
    uint64_t position = 0;
  };

  Holders(const Peers& peers, ShardKey key, const Placement& placement);

  uint64_t lowest_position() const;
  uint64_t highest_position() const;

  // Those that are up come first, and among them the furthest.
  std::vector<Holder> all;
};

}  // namespace sixhop::cluster
