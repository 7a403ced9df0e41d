#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "core/base/status.h"
#include "storage/database.h"
#include "storage/disk_reserve.h"

namespace sixhop::storage {

// The Database that serves now. A failed one is replaced by opening the folder again, so that it
// holds just what a restart would find. Until that succeeds, the failed one answers reads.
// Thread-safe.
class LiveDatabase {
 public:
  LiveDatabase(std::filesystem::path path, RocksStoreOptions options, DiskReserve& reserve,
               std::shared_ptr<Database> database)
      : path_(std::move(path)),
        options_(std::move(options)),
        reserve_(reserve),
        current_(std::move(database)) {}

  // Never waits for I/O.
  std::shared_ptr<Database> ForReading() const;
  // Replaces the database first if it has failed.
  absl::StatusOr<std::shared_ptr<Database>> ForWriting();

  DiskReserve& reserve() const { return reserve_; }

 private:
  const std::filesystem::path path_;
  const RocksStoreOptions options_;
  DiskReserve& reserve_;
  std::mutex reopening_;

  mutable std::mutex mutex_;
  std::shared_ptr<Database> current_;
};

}  // namespace sixhop::storage
