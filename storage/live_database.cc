#include "storage/live_database.h"

#include <rocksdb/db.h>

#include "absl/strings/str_cat.h"

namespace sixhop::storage {
namespace {

// For the manifest and the tables' indexes.
constexpr uint64_t kOpeningOverheadBytes = uint64_t{2} << 20;

}  // namespace

std::shared_ptr<Database> LiveDatabase::ForReading() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

absl::StatusOr<std::shared_ptr<Database>> LiveDatabase::ForWriting() {
  std::shared_ptr<Database> database = ForReading();
  if (!database->failed()) return database;

  const std::lock_guard reopening(reopening_);
  database = ForReading();
  if (!database->failed()) return database;
  database->Retire();
  SIXHOP_RETURN_IF_ERROR(CheckRoomToOpen(*database));
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Database> successor,
                          Database::Open(path_, Database::Mode::kExisting, options_));
  if (options_.on_warning) options_.on_warning("writes resume after a failure");
  const std::lock_guard lock(mutex_);
  current_ = successor;
  return successor;
}

// Opening turns the log into tables. An attempt that cannot fit is slow to fail, and leaves tables
// behind that take what space there was.
absl::Status LiveDatabase::CheckRoomToOpen(Database& failed) const {
  rocksdb::Env& env = *failed.rocks().GetEnv();
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<std::filesystem::path> logs, LogFiles(path_));
  uint64_t needed_bytes = kOpeningOverheadBytes;
  for (const std::filesystem::path& log : logs) {
    uint64_t log_bytes = 0;
    if (env.GetFileSize(log, &log_bytes).ok()) needed_bytes += log_bytes;
  }
  uint64_t free_bytes = 0;
  SIXHOP_RETURN_IF_ERROR(FromRocks(env.GetFreeSpace(path_, &free_bytes)));
  if (free_bytes >= needed_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the disk is full; writes resume once ",
                                                   (needed_bytes >> 20) + 1, " MiB are free"));
}

}  // namespace sixhop::storage
