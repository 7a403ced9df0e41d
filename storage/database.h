#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/status.h"
#include "storage/rocks_store.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
class Snapshot;
class Status;
class WriteBatch;
}  // namespace rocksdb

namespace sixhop::storage {

class DropFilter;

// The column families.
enum class Family { kMeta, kRows, kPayloads, kCaches };

// The codes that Store promises.
absl::Status FromRocks(const rocksdb::Status& status);

// One opening of the RocksDB in a folder. Thread-safe.
//
// After one failed write it takes no more, but still reads. Once retired it changes no file, so the
// folder can be opened again while readers finish here on the files that they hold open.
class Database {
 public:
  enum class Mode {
    kCreate,    // Creates the database if it is missing.
    kExisting,  // Refuses a damaged log.
    kSalvage,   // Replays the log up to the first damage.
  };

  // The caller holds the folder's lock.
  static absl::StatusOr<std::shared_ptr<Database>> Open(const std::filesystem::path& path,
                                                        Mode mode,
                                                        const RocksStoreOptions& options);
  ~Database();

  // For reads, and for the body of Mutate.
  rocksdb::DB& rocks() const { return *rocks_; }
  rocksdb::ColumnFamilyHandle* handle(Family family) const {
    return handles_[static_cast<size_t>(family)];
  }

  // A value of the meta family: the latest, or that of `snapshot`.
  absl::StatusOr<std::optional<std::string>> ReadMeta(
      std::string_view key, const rocksdb::Snapshot* snapshot = nullptr) const;

  // Runs anything that changes files, unless an earlier change has failed.
  absl::Status Mutate(absl::FunctionRef<rocksdb::Status()> change);
  // Applies the batch and syncs it. Concurrent calls share a sync.
  absl::Status Write(rocksdb::WriteBatch& batch);
  // Moves what the log holds into tables, and deletes the log.
  absl::Status Flush();
  // Deletes the tables of the caches family whose keys all begin with `prefix`.
  absl::Status DeleteCacheTables(const std::string& prefix);
  // From now on compactions discard these shards' rows unread. No snapshot may still see them.
  absl::Status SkipInCompactions(std::span<const ShardId> dropped);

  // A merge that meets a damaged block fails no write. It stops the automatic merges of its family,
  // which would meet the block again and again, until this is called.
  absl::Status StartMerges();

  // Memtables and the block cache.
  uint64_t BufferBytes() const;

  bool failed() const { return failed_; }
  // Fails the database, and waits for its changes and its background work to end.
  void Retire();

 private:
  class Listener;

  Database() = default;
  absl::Status OpenRocks(const std::string& path, Mode mode, const RocksStoreOptions& options);

  std::atomic<bool> failed_ = false;
  std::shared_mutex changes_;  // Held shared by each running change.
  std::shared_ptr<DropFilter> drop_filter_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> rocks_;
  std::vector<rocksdb::ColumnFamilyHandle*> handles_;
};

// The shards that have a mark with that prefix in the meta family.
absl::StatusOr<std::vector<ShardId>> ReadMarks(const std::shared_ptr<Database>& database,
                                               std::string_view prefix);
// The shards that were dropped, and whose space is not yet back.
absl::StatusOr<std::vector<ShardId>> ReadDrops(const std::shared_ptr<Database>& database);

// The files of the write-ahead log in a database's folder.
absl::StatusOr<std::vector<std::filesystem::path>> LogFiles(const std::filesystem::path& path);

}  // namespace sixhop::storage
