#include "storage/disk_reserve.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "absl/strings/str_cat.h"
#include "storage/data_folder.h"
#include "storage/database.h"
#include "storage/tuning.h"

namespace sixhop::storage {
namespace {

// For the manifest and the tables' indexes.
constexpr uint64_t kOpeningOverheadBytes = 2 * kMiB;
// The reserve grows by steps, and the log is measured once a step, so that most writes do neither.
constexpr uint64_t kStepBytes = 4 * kMiB;
// About 200,000 deletes, in the log and then in a table.
constexpr uint64_t kSpareBytes = 16 * kMiB;

absl::Status Full(uint64_t needed_bytes) {
  return absl::ResourceExhaustedError(absl::StrCat("the disk is full; writes resume once ",
                                                   needed_bytes / kMiB + 1, " MiB are free"));
}

}  // namespace

DiskReserve::DiskReserve(std::filesystem::path file, std::filesystem::path database,
                         const RocksStoreOptions& options)
    : file_(std::move(file)),
      database_(std::move(database)),
      files_(options.file_system ? options.file_system : rocksdb::FileSystem::Default()),
      log_bytes_(MeasureLog()) {
  uint64_t held_bytes = 0;
  if (files_->GetFileSize(file_, {}, &held_bytes, nullptr).ok()) held_bytes_ = held_bytes;
}

absl::Status DiskReserve::BeforeAdding(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const uint64_t wanted_bytes = std::max<uint64_t>(held_bytes_, BytesToCover(bytes));
  const uint64_t needed_bytes = wanted_bytes - held_bytes_ + bytes + kOpeningOverheadBytes;
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t free_bytes, FreeBytes());
  if (free_bytes < needed_bytes) return Full(needed_bytes);
  SIXHOP_RETURN_IF_ERROR(Resize(wanted_bytes));
  unmeasured_bytes_ += bytes;
  return absl::OkStatus();
}

void DiskReserve::BeforeFreeing(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (FreeBytes().value_or(0) < BytesToCover(bytes) + bytes) Resize(0).IgnoreError();
  unmeasured_bytes_ += bytes;
}

// An attempt that cannot fit is slow to fail, and leaves tables behind that take what space there
// was.
absl::Status DiskReserve::CheckRoomToOpen() const {
  const uint64_t needed_bytes = MeasureLog() + kOpeningOverheadBytes;
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t free_bytes, FreeBytes());
  return free_bytes < needed_bytes ? Full(needed_bytes) : absl::OkStatus();
}

void DiskReserve::Fit() {
  const std::lock_guard lock(mutex_);
  log_bytes_ = MeasureLog();
  unmeasured_bytes_ = 0;
  const uint64_t wanted_bytes = BytesToCover(0);
  if (wanted_bytes <= held_bytes_ + FreeBytes().value_or(0) / 2) Resize(wanted_bytes).IgnoreError();
}

absl::StatusOr<uint64_t> DiskReserve::FreeBytes() const {
  uint64_t bytes = 0;
  SIXHOP_RETURN_IF_ERROR(FromRocks(files_->GetFreeSpace(database_, {}, &bytes, nullptr)));
  return bytes;
}

uint64_t DiskReserve::MeasureLog() const {
  uint64_t total = 0;
  for (const auto& log : LogFiles(database_).value_or(std::vector<std::filesystem::path>())) {
    uint64_t bytes = 0;
    if (files_->GetFileSize(log, {}, &bytes, nullptr).ok()) total += bytes;
  }
  return total;
}

uint64_t DiskReserve::BytesToCover(uint64_t written_bytes) {
  if (unmeasured_bytes_ >= kStepBytes) {
    log_bytes_ = MeasureLog();
    unmeasured_bytes_ = 0;
  }
  return kSpareBytes + (log_bytes_ + unmeasured_bytes_ + written_bytes) / kStepBytes * kStepBytes;
}

absl::Status DiskReserve::Resize(uint64_t bytes) {
  if (bytes == held_bytes_) return absl::OkStatus();
  const int file = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  int error = file < 0 ? errno : 0;
  if (error == 0 && bytes > held_bytes_) {
    error = posix_fallocate(file, held_bytes_, bytes - held_bytes_);
  }
  // A failed allocation may have taken a part.
  if (file >= 0 && ftruncate(file, error == 0 ? bytes : held_bytes_.load()) != 0) error = errno;
  if (file >= 0) close(file);
  if (error != 0) return FileError(file_, {error, std::generic_category()});
  held_bytes_ = bytes;
  return absl::OkStatus();
}

}  // namespace sixhop::storage
