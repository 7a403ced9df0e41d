#pragma once

#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "core/base/status.h"
#include "core/model/store.h"
#include "storage/live_database.h"
#include "storage/payload_cache.h"

namespace sixhop::storage {

// Hands out snapshots of single shards. Thread-safe.
//
// A RocksDB snapshot keeps the old rows of every shard, so one held for an idle collection would
// keep all others from giving space back. Hence a view has no RocksDB snapshot while its shard is
// unchanged, and reads the latest data. The next write to the shard pins it to one first. A read
// that finds the view pinned when it ends may have seen that write, and is made again.
//
// Only views that are not pinned read or fill the cache of payloads. A write erases its keys there
// after the pin, so the cache holds nothing but the latest.
class ShardViews {
 public:
  explicit ShardViews(const LiveDatabase& live);

  // The shard as it is, or as it was before a write that is running or has failed.
  std::shared_ptr<const ShardSnapshot> Get(ShardId shard);

  // Every batch that changes a shard goes through here. It holds `change`, or else a drop.
  absl::Status Write(ShardId shard, const std::shared_ptr<Database>& database,
                     rocksdb::WriteBatch& batch, const Change* change);

  PayloadCache& cache() { return cache_; }

 private:
  class View;

  std::shared_ptr<View> CurrentView(ShardId shard);

  const LiveDatabase& live_;
  PayloadCache cache_;

  std::mutex mutex_;
  absl::flat_hash_map<ShardId, std::shared_ptr<View>> views_;
};

}  // namespace sixhop::storage
