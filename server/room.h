// Whether memory and the disk have room for more data.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <utility>

#include "core/base/status.h"

namespace sixhop::server {

// The process's resident memory, without the pages of files, which the kernel can take back.
uint64_t UsedMemoryBytes();

// Negative past the budget. A budget of 0 leaves any amount.
int64_t SpareMemoryBytes(uint64_t budget_bytes);

// Both leave room for what is never refused: reads, deletes, indexing and compaction.
uint64_t DefaultMemoryBudgetBytes();
uint64_t DefaultMinFreeDiskBytes(const std::filesystem::path& data_dir);

// The allocator keeps what an import or a build has freed. This picks the moments to hand that
// back: when resident memory has moved far and then stands still.
class TrimSchedule {
 public:
  // Call it a few times a second.
  bool IsDue(uint64_t used_bytes);

 private:
  uint64_t last_bytes_ = 0;
  uint64_t settled_bytes_ = 0;
};

// 0 turns a limit off.
struct RoomLimits {
  uint64_t memory_budget_bytes = 0;
  uint64_t min_free_disk_bytes = 0;
  std::filesystem::path data_dir;
};

// Thread-safe.
class Room {
 public:
  explicit Room(RoomLimits limits) : limits_(std::move(limits)) {}

  // RESOURCE_EXHAUSTED if that many more bytes would pass a limit. It asks the kernel, which takes
  // microseconds: call it before a write, not a search.
  absl::Status Check(uint64_t more_bytes);

  uint64_t memory_refusals() const { return memory_refusals_; }
  uint64_t disk_refusals() const { return disk_refusals_; }

 private:
  absl::Status CheckMemory(uint64_t more_bytes);
  absl::Status CheckDisk(uint64_t more_bytes);

  const RoomLimits limits_;
  std::atomic<std::chrono::steady_clock::time_point> next_trim_;
  std::atomic<uint64_t> memory_refusals_ = 0;
  std::atomic<uint64_t> disk_refusals_ = 0;
};

}  // namespace sixhop::server
