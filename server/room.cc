#include "server/room.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "absl/strings/str_cat.h"
#include "core/base/control_groups.h"

namespace sixhop::server {
namespace {

constexpr uint64_t kDefaultBudgetPercent = 80;
constexpr uint64_t kDefaultMinFreeDiskBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxDefaultFreeDiskPercent = 10;
// A write is stored in the log, and for a while also in a table.
constexpr uint64_t kStoredCopies = 2;
constexpr std::chrono::milliseconds kMinTrimInterval{250};
constexpr uint64_t kMinMovedBytes = uint64_t{16} << 20;
constexpr uint64_t kMaxStillBytes = uint64_t{1} << 20;

uint64_t Distance(uint64_t a, uint64_t b) { return std::max(a, b) - std::min(a, b); }

uint64_t PageBytes() { return sysconf(_SC_PAGESIZE); }

}  // namespace

uint64_t UsedMemoryBytes() {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  uint64_t of_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
  return (resident - of_files) * PageBytes();
}

int64_t SpareMemoryBytes(uint64_t budget_bytes) {
  constexpr int64_t kAnyBytes = std::numeric_limits<int64_t>::max();
  if (budget_bytes == 0 || budget_bytes > kAnyBytes) return kAnyBytes;
  return static_cast<int64_t>(budget_bytes - UsedMemoryBytes());
}

uint64_t DefaultMemoryBudgetBytes() {
  const uint64_t limit = std::min(sysconf(_SC_PHYS_PAGES) * PageBytes(), GroupMemoryBytes());
  return limit / 100 * kDefaultBudgetPercent;
}

uint64_t DefaultMinFreeDiskBytes(const std::filesystem::path& data_dir) {
  std::error_code error;
  const uint64_t capacity = std::filesystem::space(data_dir, error).capacity;
  return std::min(kDefaultMinFreeDiskBytes, capacity / 100 * kMaxDefaultFreeDiskPercent);
}

bool TrimSchedule::IsDue(uint64_t used_bytes) {
  const bool still = Distance(used_bytes, std::exchange(last_bytes_, used_bytes)) <= kMaxStillBytes;
  if (!still || Distance(used_bytes, settled_bytes_) < kMinMovedBytes) return false;
  settled_bytes_ = used_bytes;
  return true;
}

absl::Status Room::Check(uint64_t more_bytes) {
  SIXHOP_RETURN_IF_ERROR(CheckMemory(more_bytes));
  return CheckDisk(more_bytes);
}

absl::Status Room::CheckDisk(uint64_t more_bytes) {
  const uint64_t kept = limits_.min_free_disk_bytes;
  if (kept == 0) return absl::OkStatus();
  std::error_code error;
  const uint64_t free = std::filesystem::space(limits_.data_dir, error).available;
  // If the disk does not answer, the write itself will say why.
  if (error || free >= kept + kStoredCopies * more_bytes) return absl::OkStatus();
  ++disk_refusals_;
  return absl::ResourceExhaustedError(absl::StrCat(
      "the disk is nearly full: ", free >> 20, " MiB are free, and the server keeps ", kept >> 20,
      " MiB for deletes and compaction; free some space, delete points or drop a collection"));
}

absl::Status Room::CheckMemory(uint64_t more_bytes) {
  const uint64_t budget = limits_.memory_budget_bytes;
  const auto fits = [&] { return std::cmp_less_equal(more_bytes, SpareMemoryBytes(budget)); };
  if (fits()) return absl::OkStatus();
  // The allocator may be holding what deletes have freed.
  if (const auto now = std::chrono::steady_clock::now(); now >= next_trim_.load()) {
    next_trim_ = now + kMinTrimInterval;
    malloc_trim(0);
    if (fits()) return absl::OkStatus();
  }
  ++memory_refusals_;
  return absl::ResourceExhaustedError(absl::StrCat(
      "memory is nearly full: the server uses ", UsedMemoryBytes() >> 20, " MiB of its budget of ",
      budget >> 20,
      " MiB, and adds no more data; delete points, drop a collection, give one compact memory, or "
      "raise --memory-budget"));
}

}  // namespace sixhop::server
