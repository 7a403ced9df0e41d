// The engine's Store on RocksDB. docs/storage.md describes the folder and the bytes in it.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "core/base/status.h"
#include "core/model/store.h"

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace sixhop {

struct RocksStoreOptions {
  // Carries all of RocksDB's I/O. Null means the operating system's.
  std::shared_ptr<rocksdb::FileSystem> file_system;
  // Called on any thread about trouble that no call returns, such as a failed compaction.
  std::function<void(std::string_view message)> on_warning;
};

// Opens the store in `folder`, or creates one if the folder is missing or empty.
//
// FAILED_PRECONDITION if the folder is in use, holds other files, or has a newer format. DATA_LOSS
// if it is damaged. A log that ends in the middle of a record is not damage: a crash leaves that.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksStoreOptions& options = {});

// Makes a damaged store open again. Of the log it gives up the first damaged write and all that
// follow it, and of rows and payloads each table that does not open. Returns the folder in which it
// kept the log and those tables. DATA_LOSS if the catalog or RocksDB's manifest is damaged.
absl::StatusOr<std::filesystem::path> SalvageRocksStore(const std::filesystem::path& folder,
                                                        const RocksStoreOptions& options = {});

}  // namespace sixhop
