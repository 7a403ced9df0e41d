#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>

#include "core/base/status.h"
#include "storage/rocks_store.h"

namespace sixhop::storage {

// A file that holds disk space for the day on which something else fills the disk. It is large
// enough to turn the log into tables, which a restart, a recovery and a drop all do, and to log a
// good many deletes besides. New data is taken only while the reserve is whole. Thread-safe.
class DiskReserve {
 public:
  // `database` is the folder that holds the log.
  DiskReserve(std::filesystem::path file, std::filesystem::path database,
              const RocksStoreOptions& options);

  // Before a write that adds data: grows the reserve to cover it. RESOURCE_EXHAUSTED unless the
  // disk has room for both.
  absl::Status BeforeAdding(uint64_t bytes);
  // Before a write that only removes data, and before the database is opened: gives the reserve up
  // if the disk is short of room.
  void BeforeFreeing(uint64_t bytes);
  // RESOURCE_EXHAUSTED unless the log fits on the disk as tables.
  absl::Status CheckRoomToOpen() const;
  // Fits the reserve to the log as it is now, if there is room.
  void Fit();

  uint64_t bytes() const { return held_bytes_; }
  absl::StatusOr<uint64_t> FreeBytes() const;

 private:
  uint64_t MeasureLog() const;
  // Both require mutex_.
  uint64_t BytesToCover(uint64_t written_bytes);
  absl::Status Resize(uint64_t bytes);

  const std::filesystem::path file_;
  const std::filesystem::path database_;
  const std::shared_ptr<rocksdb::FileSystem> files_;

  std::mutex mutex_;
  std::atomic<uint64_t> held_bytes_ = 0;  // Changed under mutex_.
  uint64_t log_bytes_ = 0;                // As last measured.
  uint64_t unmeasured_bytes_ = 0;         // Written since then.
};

}  // namespace sixhop::storage
