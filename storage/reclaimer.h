#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/status.h"
#include "core/model/store.h"
#include "storage/live_database.h"

namespace sixhop::storage {

// Gives disk space back, on a thread of its own that rests most of the time. RocksDB alone would do
// so only as new writes push old ones down. Thread-safe.
class Reclaimer {
 public:
  // Begins with the drops and the garbage that earlier runs left.
  Reclaimer(LiveDatabase& live, decltype(RocksStoreOptions::on_warning) warn);
  // Abandons the work in hand.
  ~Reclaimer();

  // A drop has been committed, with its mark in the meta family.
  void NoteDrop();
  // Much of the shard's space is taken by rows that were deleted or replaced.
  void NoteGarbage(ShardId shard);

 private:
  void Run();
  // Returns early, and false, once the reclaimer is stopping.
  bool Rest(std::chrono::steady_clock::duration duration);
  bool WaitForOlderSnapshots(const Database& database);
  absl::Status Reclaim(const std::set<ShardId>& littered);

  LiveDatabase& live_;
  const decltype(RocksStoreOptions::on_warning) warn_;
  std::atomic<bool> stopping_ = false;  // Set under mutex_.
  // Compactions watch it. RocksDB sets it too, when their database is retired.
  std::atomic<bool> round_cancelled_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool due_ = false;
  std::set<ShardId> littered_;

  std::thread thread_;
};

}  // namespace sixhop::storage
