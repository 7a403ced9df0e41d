#pragma once

#include <filesystem>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "core/base/status.h"
#include "core/model/store.h"
#include "storage/live_database.h"

namespace sixhop::storage {

// Keeps caches as Store describes them. Thread-safe.
//
// A small cache lies in its manifest. A large one is a table of its own, built beside the database
// and then moved in: it passes through neither the log nor a compaction, so it holds up no commit,
// and deleting the file gives its space back. The manifest is committed last.
class CacheStore {
 public:
  CacheStore(LiveDatabase& live, std::filesystem::path incoming)
      : live_(live), incoming_(std::move(incoming)) {}

  absl::Status Write(ShardId shard, Cache cache, const Store::ChunkSource& source);
  absl::Status Read(ShardId shard, Cache cache, const Store::ChunkVisitor& visit);

  // Adds the deletion of a shard's manifests to `batch` and runs `commit`. If that succeeds, caches
  // of the shard that are still being written are discarded. The tables are left to the Reclaimer.
  absl::Status Drop(ShardId shard, rocksdb::WriteBatch& batch,
                    absl::FunctionRef<absl::Status()> commit);

 private:
  LiveDatabase& live_;
  const std::filesystem::path incoming_;

  std::mutex mutex_;  // Held while a manifest and its tables may disagree.
  absl::flat_hash_set<ShardId> dropped_;
};

}  // namespace sixhop::storage
