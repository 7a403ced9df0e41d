#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "storage/rocks_store.h"
#include "tests/support/gate.h"

namespace sixhop::test {

// The real file system with faults on demand. It knows which bytes and which names were synced,
// and makes no real sync. It must outlive the stores that use it.
class FaultyDisk {
 public:
  enum class Fault {
    kNone,
    kFull,       // A write stores half its bytes and fails, as do syncs, and no space is free.
    kSyncFails,  // Writes succeed, and syncs fail.
    kIoError,    // The next call fails, even a read, and then the fault is gone.
    kPowerOff,   // Calls seem to work, but nothing more is synced or deleted.
  };

  std::shared_ptr<rocksdb::FileSystem> FileSystem();

  // Lets that many of the calls that the fault can fail pass, and then sets it.
  void FaultAfter(int calls, Fault later);
  // Ends any fault, and says whether that of FaultAfter was set.
  bool Heal();
  // From now on the files under `folder` may grow by only that much.
  void LeaveFree(const std::filesystem::path& folder, uint64_t bytes);

  // Leaves the files as a loss of power would: without the names that were never synced, and with
  // that share of the bytes that were not. No store may be open.
  void DiscardUnsynced(double kept_share = 0);

  std::atomic<Fault> fault = Fault::kNone;
  // As if the store had turned syncing off.
  std::atomic<bool> skip_log_syncs = false;
  Gate log_sync_gate;
  Gate table_sync_gate;
  std::atomic<int> log_syncs = 0;

 private:
  class Files;
  class File;
  class Folder;
  enum class Call { kRead, kAllocate, kSync, kRename };

  // Counts the call, and returns the fault that fails it.
  Fault Meet(Call call);
  uint64_t FreeBytes();
  // Before a file is made under that name, or replaced.
  void NoteName(const std::string& path);
  // The file had that size when the power went.
  void NoteEnd(const std::string& path, uint64_t bytes);
  void NoteSynced(const std::string& path, uint64_t bytes);

  std::mutex mutex_;  // Guards the members below.
  Fault later_ = Fault::kNone;
  int calls_left_ = 0;
  bool reached_ = false;
  std::filesystem::path limited_;
  uint64_t capacity_bytes_ = 0;
  std::map<std::string, uint64_t> synced_bytes_;
  std::map<std::string, uint64_t> ends_;
  // What each name that was not synced held before, if it existed.
  std::map<std::string, std::optional<std::string>> unsynced_names_;
};

}  // namespace sixhop::test
