// Makes a damaged data folder open again, at the price of what is damaged.
#include <rocksdb/options.h>

#include <array>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "storage/damaged_tables.h"
#include "storage/data_folder.h"
#include "storage/database.h"
#include "storage/rocks_store.h"
#include "storage/tuning.h"

namespace sixhop {
namespace storage {
namespace {

namespace fs = std::filesystem;

absl::Status Salvage(const fs::path& database, const RocksStoreOptions& options,
                     const fs::path& kept) try {
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<fs::path> logs, LogFiles(database));
  fs::create_directory(kept);
  for (const fs::path& log : logs) fs::copy(log, kept);
  rocksdb::DBOptions tuned = TunedDatabase();
  tuned.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  while (true) {
    absl::Status status = Database::Open(database, Database::Mode::kSalvage, options).status();
    const std::optional<std::string> number = BlamedTable(status);
    if (!number) return status;
    // Without a part of the catalog, collections would vanish and their numbers be used again.
    SIXHOP_RETURN_IF_ERROR(
        Annotate(CheckFamiliesSpared(tuned, database, std::array{Family::kMeta}, *number),
                 "the list of collections cannot be salvaged"));
    const std::string table = *number + ".sst";
    if (fs::exists(database / table)) fs::create_hard_link(database / table, kept / table);
    SIXHOP_RETURN_IF_ERROR(ForgetTable(tuned, database, *number));
    if (options.on_warning) {
      options.on_warning("gave up table " + table + "; collections with rows in it will not load");
    }
  }
} catch (const fs::filesystem_error& error) {
  return FileError(kept, error.code());
}

}  // namespace
}  // namespace storage

absl::StatusOr<std::filesystem::path> SalvageRocksStore(const std::filesystem::path& folder,
                                                        const RocksStoreOptions& options) {
  // Claim would make one.
  std::error_code ignored;
  if (!std::filesystem::exists(folder / storage::DataFolder::kFormatFile, ignored)) {
    return absl::FailedPreconditionError("data folder " + Quote(folder.native()) +
                                         " holds no data");
  }
  SIXHOP_ASSIGN_OR_RETURN(const auto claimed, storage::DataFolder::Claim(folder));
  std::filesystem::path kept = folder / absl::StrCat("salvaged-", absl::ToUnixMillis(absl::Now()));
  SIXHOP_RETURN_IF_ERROR(storage::Salvage(claimed->database(), options, kept));
  return kept;
}

}  // namespace sixhop
