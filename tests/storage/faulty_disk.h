#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/rocks_store.h"
#include "tests/support/gate.h"

namespace sixhop::test {

// The real file system with faults on demand. It must outlive the stores that use it.
class FaultyDisk {
 public:
  enum class Fault {
    kNone,
    kFull,       // A write stores half its bytes and fails, and no space is free.
    kSyncFails,  // Writes succeed, and syncs fail.
  };

  std::shared_ptr<rocksdb::FileSystem> FileSystem();

  // Cuts the files in `copy`, a copy of `original`, back to what was synced.
  void DiscardUnsynced(const std::filesystem::path& original, const std::filesystem::path& copy);

  std::atomic<Fault> fault = Fault::kNone;
  Gate log_sync_gate;
  std::atomic<int> log_syncs = 0;

 private:
  class Files;
  class File;

  void NoteSynced(const std::string& path, uint64_t bytes);

  std::mutex mutex_;
  std::map<std::string, uint64_t> synced_bytes_;
};

}  // namespace sixhop::test
