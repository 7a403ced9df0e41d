#include "storage/database.h"

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "storage/codec.h"
#include "storage/cursor.h"
#include "storage/damaged_tables.h"
#include "storage/data_folder.h"
#include "storage/drop_filter.h"
#include "storage/log_tail.h"
#include "storage/tuning.h"

namespace sixhop::storage {
namespace {

constexpr size_t kMaxWarningBytes = 1024;
constexpr std::array kRowFamilies = {Family::kRows, Family::kPayloads};

using Warn = decltype(RocksStoreOptions::on_warning);

// DataFolder holds the lock. RocksDB's own would keep a successor out until the last reader has
// left a retired database.
class UnlockedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  const char* Name() const override { return "UnlockedFileSystem"; }
  rocksdb::IOStatus LockFile(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                             rocksdb::FileLock** lock,
                             rocksdb::IODebugContext* /*debug*/) override {
    *lock = nullptr;
    return rocksdb::IOStatus::OK();
  }
};

// Takes the place of RocksDB's LOG files.
class WarningLogger : public rocksdb::Logger {
 public:
  explicit WarningLogger(Warn warn) : Logger(rocksdb::ERROR_LEVEL), warn_(std::move(warn)) {}

  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    std::array<char, kMaxWarningBytes> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (warn_) warn_(text.data());
  }

 private:
  Warn warn_;
};

}  // namespace

// RocksDB's own recovery cannot be used: it gives up on every error but a full disk, and keeps a
// log with a torn record in use if the memtables happen to be empty.
class Database::Listener : public rocksdb::EventListener {
 public:
  Listener(Database& database, Warn warn) : database_(database), warn_(std::move(warn)) {}

  void OnCompactionCompleted(rocksdb::DB* rocks, const rocksdb::CompactionJobInfo& job) override {
    // Merges of rows begin only after the opening has set the handles.
    if (!job.status.IsCorruption() || job.cf_name == rocksdb::kDefaultColumnFamilyName) return;
    for (const Family family : kRowFamilies) {
      rocksdb::ColumnFamilyHandle* handle = database_.handle(family);
      if (handle->GetID() != job.cf_id) continue;
      rocks->SetOptions(handle, {{"disable_auto_compactions", "true"}}).PermitUncheckedError();
      if (warn_) {
        warn_(
            "a merge met damaged data, so space is not given back until its collection is "
            "dropped; sixhop verify finds it");
      }
    }
  }
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    // The merge has changed nothing, so only the collections with rows in that block are harmed.
    if (reason == rocksdb::BackgroundErrorReason::kCompaction && error->IsCorruption()) {
      *error = rocksdb::Status::OK();
      return;
    }
    // A soft error is a compaction without room. Writes go on, and it is tried again when it fits.
    if (error->severity() != rocksdb::Status::kSoftError) database_.failed_ = true;
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }

 private:
  Database& database_;
  Warn warn_;
};

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsNoSpace()) {
    return absl::ResourceExhaustedError("the disk is full; free some space and try again (" +
                                        status.ToString() + ")");
  }
  if (status.IsCorruption()) {
    return absl::DataLossError("stored data is damaged (" + status.ToString() + ")");
  }
  return absl::UnavailableError("storage failed (" + status.ToString() + ")");
}

absl::StatusOr<std::shared_ptr<Database>> Database::Open(const std::filesystem::path& path,
                                                         Mode mode,
                                                         const RocksStoreOptions& options) {
  if (mode == Mode::kExisting) {
    // The opening reports a folder that cannot be listed.
    for (const auto& log : LogFiles(path).value_or(std::vector<std::filesystem::path>())) {
      SIXHOP_RETURN_IF_ERROR(CheckLogTail(log));
    }
  }
  std::shared_ptr<Database> database(new Database);
  database->env_ = rocksdb::NewCompositeEnv(std::make_shared<UnlockedFileSystem>(
      options.file_system ? options.file_system : rocksdb::FileSystem::Default()));
  SIXHOP_RETURN_IF_ERROR(database->OpenRocks(path, mode, options));

  // Compactions begin only once they know what to pass over.
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<ShardId> dropped, ReadDrops(database));
  database->drop_filter_->Set(dropped);
  SIXHOP_RETURN_IF_ERROR(database->StartMerges());
  return database;
}

absl::Status Database::OpenRocks(const std::string& path, Mode mode,
                                 const RocksStoreOptions& options) {
  rocksdb::DBOptions tuned = TunedDatabase();
  tuned.env = env_.get();
  tuned.info_log = std::make_shared<WarningLogger>(options.on_warning);
  tuned.listeners.push_back(std::make_shared<Listener>(*this, options.on_warning));
  tuned.create_if_missing = mode == Mode::kCreate;
  tuned.create_missing_column_families = true;
  if (mode == Mode::kSalvage) {
    tuned.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  }

  drop_filter_ = std::make_shared<DropFilter>();
  std::vector<rocksdb::ColumnFamilyDescriptor> families = TunedFamilies();
  for (const Family family : kRowFamilies) {
    rocksdb::ColumnFamilyOptions& rows = families[static_cast<size_t>(family)].options;
    rows.compaction_filter_factory = drop_filter_;
    rows.disable_auto_compactions = true;
  }

  while (true) {
    rocksdb::DB* rocks = nullptr;
    const rocksdb::Status opened = rocksdb::DB::Open(tuned, path, families, &handles_, &rocks);
    rocks_.reset(rocks);
    // RocksDB's words for a folder without its CURRENT file or its manifest.
    if (opened.IsInvalidArgument() || opened.IsPathNotFound()) {
      return FromRocks(rocksdb::Status::Corruption(opened.ToString()));
    }
    absl::Status status = FromRocks(opened);
    const std::optional<std::string> table = BlamedTable(status);
    if (!table) return status;
    // If all else is sound it held a cache, which the engine makes again. No damage is needed for
    // that: when the manifest's sync fails, RocksDB deletes a table that the manifest may now name.
    SIXHOP_RETURN_IF_ERROR(CheckFamiliesSpared(
        tuned, path, std::array{Family::kMeta, Family::kRows, Family::kPayloads}, *table));
    SIXHOP_RETURN_IF_ERROR(ForgetTable(tuned, path, *table));
    if (options.on_warning) options.on_warning("gave up a cache: " + opened.ToString());
  }
}

Database::~Database() {
  // The listener uses the handles.
  if (rocks_ != nullptr) rocksdb::CancelAllBackgroundWork(rocks_.get(), /*wait=*/true);
  for (rocksdb::ColumnFamilyHandle* handle : handles_) delete handle;
}

absl::StatusOr<std::optional<std::string>> Database::ReadMeta(
    std::string_view key, const rocksdb::Snapshot* snapshot) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  std::string value;
  const rocksdb::Status status = rocks_->Get(options, handle(Family::kMeta), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  SIXHOP_RETURN_IF_ERROR(FromRocks(status));
  return value;
}

absl::Status Database::Mutate(absl::FunctionRef<rocksdb::Status()> change) {
  const std::shared_lock lock(changes_);
  if (failed_)
    return absl::UnavailableError("storage is recovering from a failed write; try again");
  const rocksdb::Status status = change();
  if (status.IsIOError()) failed_ = true;
  return FromRocks(status);
}

absl::Status Database::Write(rocksdb::WriteBatch& batch) {
  return Mutate([&] {
    rocksdb::WriteOptions options;
    options.sync = true;
    rocksdb::Status status = rocks_->Write(options, &batch);
    if (!status.ok()) failed_ = true;
    return status;
  });
}

absl::Status Database::Flush() {
  return Mutate([&] { return rocks_->Flush({}, handles_); });
}

absl::Status Database::DeleteCacheTables(const std::string& prefix) {
  const std::string end = codec::PrefixEnd(prefix);
  const rocksdb::Slice from(prefix);
  const rocksdb::Slice to(end);
  return Mutate([&] {
    return rocksdb::DeleteFilesInRange(rocks_.get(), handle(Family::kCaches), &from, &to,
                                       /*include_end=*/false);
  });
}

absl::Status Database::SkipInCompactions(std::span<const ShardId> dropped) {
  return Mutate([&] {
    drop_filter_->Set(dropped);
    return rocksdb::Status::OK();
  });
}

absl::Status Database::StartMerges() {
  for (const Family family : kRowFamilies) {
    if (!rocks_->GetOptions(handle(family)).disable_auto_compactions) continue;
    SIXHOP_RETURN_IF_ERROR(Mutate([&] { return rocks_->EnableAutoCompaction({handle(family)}); }));
  }
  return absl::OkStatus();
}

uint64_t Database::BufferBytes() const {
  using Properties = rocksdb::DB::Properties;
  uint64_t memtable_bytes = 0;
  rocks_->GetAggregatedIntProperty(Properties::kCurSizeAllMemTables, &memtable_bytes);
  uint64_t cache_bytes = 0;  // All families share the cache.
  rocks_->GetIntProperty(Properties::kBlockCacheUsage, &cache_bytes);
  return memtable_bytes + cache_bytes;
}

void Database::Retire() {
  failed_ = true;
  rocks_->DisableManualCompaction();
  rocksdb::CancelAllBackgroundWork(rocks_.get(), /*wait=*/true);
  const std::unique_lock lock(changes_);
  // It would take its successor's files for litter.
  rocks_->DisableFileDeletions().PermitUncheckedError();
}

absl::StatusOr<std::vector<ShardId>> ReadMarks(const std::shared_ptr<Database>& database,
                                               std::string_view prefix) {
  std::vector<ShardId> shards;
  SIXHOP_RETURN_IF_ERROR(Cursor(database, Family::kMeta, prefix)
                             .Visit([&](std::string_view key, std::string_view /*value*/) {
                               SIXHOP_ASSIGN_OR_RETURN(const ShardId shard,
                                                       codec::DecodeShard(key));
                               shards.push_back(shard);
                               return absl::OkStatus();
                             }));
  return shards;
}

absl::StatusOr<std::vector<ShardId>> ReadDrops(const std::shared_ptr<Database>& database) {
  return ReadMarks(database, codec::kDroppedPrefix);
}

absl::StatusOr<std::vector<std::filesystem::path>> LogFiles(const std::filesystem::path& path) try {
  std::vector<std::filesystem::path> logs;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".log") logs.push_back(entry.path());
  }
  return logs;
} catch (const std::filesystem::filesystem_error& error) {
  return FileError(path, error.code());
}

}  // namespace sixhop::storage
