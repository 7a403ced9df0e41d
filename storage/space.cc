#include "storage/space.h"

#include <rocksdb/db.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "storage/tuning.h"

namespace sixhop::storage {
namespace {

using Properties = rocksdb::DB::Properties;

// For the log records of deletes and drops, and for the tables that a drop rewrites.
constexpr uint64_t kMinReservedBytes = uint64_t{64} << 20;

uint64_t MemtableBytes(const Database& database) {
  uint64_t bytes = 0;
  database.rocks().GetAggregatedIntProperty(Properties::kCurSizeAllMemTables, &bytes);
  return bytes;
}

// A flush writes the memtables out before it deletes their log.
uint64_t ReservedBytes(const Database& database) {
  return kMinReservedBytes + MemtableBytes(database);
}

absl::StatusOr<uint64_t> FreeBytes(const Database& database) {
  uint64_t bytes = 0;
  SIXHOP_RETURN_IF_ERROR(
      FromRocks(database.rocks().GetEnv()->GetFreeSpace(database.rocks().GetName(), &bytes)));
  return bytes;
}

}  // namespace

absl::Status CheckRoom(const Database& database, uint64_t bytes) {
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t free_bytes, FreeBytes(database));
  // New data lies in the log and in a table for a moment.
  const uint64_t written_bytes = 2 * bytes;
  // Asking for the memtables' size takes RocksDB's lock.
  if (free_bytes >= kMinReservedBytes + MaxBufferBytes() + written_bytes) return absl::OkStatus();
  const uint64_t needed_bytes = ReservedBytes(database) + written_bytes;
  if (free_bytes >= needed_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the disk is nearly full: ", free_bytes >> 20, " MiB are free, and new data needs ",
      (needed_bytes >> 20) + 1, " MiB; delete points, drop a collection or free some space"));
}

StoreUsage MeasureUsage(const Database& database) {
  StoreUsage usage = {.free_disk_bytes = FreeBytes(database).value_or(0),
                      .reserved_disk_bytes = ReservedBytes(database),
                      .max_buffer_bytes = MaxBufferBytes()};
  rocksdb::DB& rocks = database.rocks();
  std::vector<rocksdb::Env::FileAttributes> files;
  rocks.GetEnv()->GetChildrenFileAttributes(rocks.GetName(), &files).PermitUncheckedError();
  for (const rocksdb::Env::FileAttributes& file : files) usage.disk_bytes += file.size_bytes;
  // All families share the block cache.
  rocks.GetIntProperty(Properties::kBlockCacheUsage, &usage.buffer_bytes);
  usage.buffer_bytes += MemtableBytes(database);
  return usage;
}

}  // namespace sixhop::storage
