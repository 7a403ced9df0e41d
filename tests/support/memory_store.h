#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/store.h"

namespace sixhop {

// A Store in memory, whose calls a test can count, block and fail. Thread-safe. It outlives an
// Engine as a disk does, so opening another engine on it is a restart.
//
// It is as strict as the contract: overlapping commits of one shard abort, and after a failed
// commit it refuses commits until Resume.
class MemoryStore : public Store {
 public:
  enum class Call {
    kCommit,
    kCommitCatalog,
    kResume,
    kWriteCache,
    kReadCache,
    kScanRows,
    kScanPayloads,
    kReadPayloads,
    kReclaimSpace,
  };
  // Relative to the call's effect. Only the two commits and WriteCache have a kAfter.
  enum class When { kBefore, kAfter };
  // Runs on the calling thread with no lock held, so it may block. Its error fails the call: at
  // kBefore with nothing stored, and at kAfter with everything stored.
  using Hook = std::function<absl::Status()>;

  absl::StatusOr<Catalog> ReadCatalog() override;
  absl::Status CommitCatalog(const CatalogChange& change) override;
  absl::Status Commit(ShardId shard, const Change& change) override;
  absl::Status Resume() override;
  std::shared_ptr<const ShardSnapshot> Snapshot(ShardId shard) override;
  absl::Status WriteCache(ShardId shard, Cache cache, const ChunkSource& next) override;
  absl::Status ReadCache(ShardId shard, Cache cache, const ChunkVisitor& visit) override;
  void ReclaimSpace(ShardId shard) override;
  StoreUsage Usage() override { return {}; }

  // Replaces the hook at that place. A null hook removes it.
  void SetHook(Call call, When when, Hook hook);
  // Sets a hook that fails one call.
  void FailNext(Call call, When when, const absl::Status& error);
  // How many such calls have begun.
  uint64_t count(Call call) const;

  // What a machine that lost power now would find, without hooks or counts. Cheap.
  std::unique_ptr<MemoryStore> CrashImage() const;

  // The shard of a collection that exists.
  ShardId ShardOf(std::string_view collection) const;
  // The shards for which rows, a state or a cache are stored, whether the catalog has them or not.
  std::vector<ShardId> StoredShards() const;

  // Removes a row and leaves the shard's state as it is, like an iterator that skips.
  void LoseRow(ShardId shard, std::string_view id);
  // Makes reading a cache that exists end in DATA_LOSS at its last chunk, until it is rewritten.
  void DamageCache(ShardId shard, Cache cache);

 private:
  struct Rows;
  class RowsSnapshot;
  struct Chunks {
    std::vector<std::string> chunks;
    bool damaged = false;
  };
  struct ShardData {
    std::shared_ptr<const Rows> rows;
    std::map<Cache, std::shared_ptr<const Chunks>> caches;
    bool committing = false;
  };

  absl::Status RunHook(Call call, When when);
  // Runs `apply` between the hooks of a commit.
  absl::Status RunCommit(Call call, const std::function<void()>& apply);
  void ApplyChange(ShardId shard, const Change& change);
  std::shared_ptr<const Rows> RowsOf(ShardId shard) const;
  void SetCommitting(ShardId shard, bool committing);

  // Guards everything below. Never held during a hook, a visitor or a merge.
  mutable std::mutex mutex_;
  Catalog catalog_;
  std::map<ShardId, ShardData> shards_;
  bool needs_resume_ = false;
  std::map<std::pair<Call, When>, Hook> hooks_;
  std::map<Call, uint64_t> counts_;
};

}  // namespace sixhop
