#include "storage/damaged_tables.h"

#include <rocksdb/db.h>
#include <rocksdb/utilities/ldb_cmd.h>

#include <algorithm>
#include <vector>

#include "storage/tuning.h"

namespace sixhop::storage {

// RocksDB names the table only in the text of its error. It looks for a missing one under LevelDB's
// extension too, and then reports that name.
std::optional<std::string> BlamedTable(const absl::Status& error) {
  const std::string text(error.message());
  const size_t end = std::min(text.rfind(".sst"), text.rfind(".ldb"));
  if (!absl::IsDataLoss(error) || end == std::string::npos) return std::nullopt;
  const size_t begin = text.find_last_not_of("0123456789", end - 1) + 1;
  if (begin == end) return std::nullopt;
  return text.substr(begin, end - begin);
}

absl::Status CheckFamiliesSpared(const rocksdb::DBOptions& options, const std::string& path,
                                 std::span<const Family> families, const std::string& number) {
  const std::vector<rocksdb::ColumnFamilyDescriptor> all = TunedFamilies();
  std::vector<rocksdb::ColumnFamilyDescriptor> chosen;
  for (const Family family : families) chosen.push_back(all[static_cast<size_t>(family)]);
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* rocks = nullptr;
  rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, path, chosen, &handles, &rocks);
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    // A table may fail one reading and pass the next.
    rocksdb::ColumnFamilyMetaData family;
    rocks->GetColumnFamilyMetaData(handle, &family);
    for (const rocksdb::LevelMetaData& level : family.levels) {
      for (const rocksdb::SstFileMetaData& table : level.files) {
        if (table.relative_filename != number + ".sst") continue;
        status = rocksdb::Status::Corruption("a reading failed", table.relative_filename);
      }
    }
    delete handle;
  }
  delete rocks;
  return FromRocks(status);
}

// Only the library's own admin tool can do this to a database that does not open.
absl::Status ForgetTable(const rocksdb::DBOptions& options, const std::string& path,
                         const std::string& number) {
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = TunedFamilies();
  const std::unique_ptr<rocksdb::LDBCommand> command(rocksdb::LDBCommand::InitFromCmdLineArgs(
      {"--db=" + path, "--try_load_options=false", "unsafe_remove_sst_file", number},
      rocksdb::Options(options, {}), {}, &families));
  command->Run();
  rocksdb::LDBCommandExecuteResult result = command->GetExecuteState();
  if (!result.IsFailed()) return absl::OkStatus();
  return absl::UnavailableError("cannot give up table " + number + " (" + result.ToString() + ")");
}

}  // namespace sixhop::storage
