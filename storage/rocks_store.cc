#include "storage/rocks_store.h"

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <array>

#include "storage/cache_store.h"
#include "storage/codec.h"
#include "storage/cursor.h"
#include "storage/data_folder.h"
#include "storage/live_database.h"
#include "storage/reclaimer.h"
#include "storage/shard_views.h"
#include "storage/tuning.h"

namespace sixhop::storage {
namespace {

// Covers an entry's prefix, header and framing in a batch.
constexpr size_t kBatchBytesPerEntry = 32;

absl::StatusOr<ShardId> ReadNextShard(const Database& database) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                          database.ReadMeta(codec::kNextShardKey));
  return bytes ? codec::DecodeShard(*bytes) : Catalog{}.next_shard;
}

size_t BatchBytes(const Change& change) {
  size_t bytes = 4 * kBatchBytesPerEntry;
  for (const RowChange& row : change.rows) {
    bytes +=
        2 * (kBatchBytesPerEntry + row.id.size()) + row.vector.size_bytes() + row.payload.size();
  }
  return bytes;
}

bool IsDelete(const RowChange& row) { return row.kind == RowChange::Kind::kDelete; }

rocksdb::Status AddRow(const Database& database, const std::string& key, const RowChange& row,
                       rocksdb::WriteBatch& batch) {
  rocksdb::Status status;
  if (row.kind == RowChange::Kind::kPut) {
    const rocksdb::Slice whole_key(key);
    const auto header = codec::EncodeRowHeader(row.version);
    const std::array<rocksdb::Slice, 2> value = {
        {{header.data(), header.size()},
         {reinterpret_cast<const char*>(row.vector.data()), row.vector.size_bytes()}}};
    status = batch.Put(database.handle(Family::kRows), rocksdb::SliceParts(&whole_key, 1),
                       rocksdb::SliceParts(value.data(), value.size()));
  } else if (row.kind == RowChange::Kind::kDelete) {
    status = batch.Delete(database.handle(Family::kRows), key);
  }
  if (!status.ok()) return status;
  if (row.kind != RowChange::Kind::kDelete && !row.payload.empty()) {
    return batch.Put(database.handle(Family::kPayloads), key, row.payload);
  }
  return row.had_payload ? batch.Delete(database.handle(Family::kPayloads), key) : status;
}

class RocksStore final : public Store {
 public:
  RocksStore(std::unique_ptr<DataFolder> folder, std::unique_ptr<DiskReserve> reserve,
             std::shared_ptr<Database> database, const RocksStoreOptions& options)
      : folder_(std::move(folder)),
        reserve_(std::move(reserve)),
        live_(folder_->database(), options, *reserve_, std::move(database)),
        views_(live_),
        caches_(live_, folder_->incoming()),
        reclaimer_(std::in_place, live_, options.on_warning) {}

  ~RocksStore() override {
    reclaimer_.reset();
    reserve_->BeforeFreeing(0);
    // Only so that the next start has no log to replay: every commit is synced already.
    live_.ForReading()->Flush().IgnoreError();
    reserve_->Fit();
  }

  absl::StatusOr<Catalog> ReadCatalog() override {
    const std::shared_ptr<Database> database = live_.ForReading();
    Catalog catalog;
    SIXHOP_RETURN_IF_ERROR(Cursor(database, Family::kMeta, codec::kCollectionPrefix)
                               .Visit([&](std::string_view key, std::string_view value) {
                                 CollectionRecord& record = catalog.collections.emplace_back();
                                 SIXHOP_ASSIGN_OR_RETURN(record.shard, codec::DecodeShard(key));
                                 SIXHOP_ASSIGN_OR_RETURN(record.config, DecodeConfig(value));
                                 return absl::OkStatus();
                               }));
    SIXHOP_ASSIGN_OR_RETURN(const auto aliases, database->ReadMeta(codec::kAliasesKey));
    SIXHOP_ASSIGN_OR_RETURN(catalog.aliases, codec::DecodeAliases(aliases.value_or("")));
    SIXHOP_ASSIGN_OR_RETURN(catalog.next_shard, ReadNextShard(*database));
    SIXHOP_ASSIGN_OR_RETURN(catalog.reserved, ReadMarks(database, codec::kReservedPrefix));
    SIXHOP_ASSIGN_OR_RETURN(const auto membership, database->ReadMeta(codec::kMembershipKey));
    catalog.membership = membership.value_or("");
    return catalog;
  }

  absl::Status CommitCatalog(const CatalogChange& change) override {
    SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Database> database, live_.ForWriting());
    rocksdb::WriteBatch batch;
    if (change.put || change.reserve) {
      const ShardId used = std::max(change.put ? change.put->shard : 0, change.reserve.value_or(0));
      SIXHOP_ASSIGN_OR_RETURN(const ShardId next_shard, ReadNextShard(*database));
      batch.Put(codec::kNextShardKey, codec::ShardPrefix(std::max(next_shard, used + 1)));
    }
    if (change.reserve) batch.Put(codec::ReservedKey(*change.reserve), {});
    if (change.put) {
      batch.Delete(codec::ReservedKey(change.put->shard));
      batch.Put(codec::CollectionKey(change.put->shard), EncodeConfig(change.put->config));
    }
    if (change.aliases) batch.Put(codec::kAliasesKey, codec::EncodeAliases(*change.aliases));
    if (change.membership) batch.Put(codec::kMembershipKey, *change.membership);
    // The engine follows a change that failed with one that undoes it, and that must find room too.
    reserve_->BeforeFreeing(batch.GetDataSize());
    return change.drop ? CommitWithDrop(*change.drop, database, batch) : database->Write(batch);
  }

  absl::Status Commit(ShardId shard, const Change& change) override {
    SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Database> database, live_.ForWriting());
    rocksdb::WriteBatch batch(BatchBytes(change));
    std::string key = codec::ShardPrefix(shard);
    const size_t prefix_bytes = key.size();
    for (const RowChange& row : change.rows) {
      key.resize(prefix_bytes);
      key += row.id;
      SIXHOP_RETURN_IF_ERROR(FromRocks(AddRow(*database, key, row, batch)));
    }
    for (const StoredReceipt& receipt : change.receipts) {
      batch.Put(codec::ReceiptKey(shard, receipt.place), receipt.bytes);
    }
    batch.Put(codec::StateKey(shard), EncodeState(change.state));
    if (std::ranges::all_of(change.rows, IsDelete)) {
      reserve_->BeforeFreeing(batch.GetDataSize());
    } else {
      SIXHOP_RETURN_IF_ERROR(reserve_->BeforeAdding(batch.GetDataSize()));
    }
    return views_.Write(shard, database, batch, &change);
  }

  absl::Status Resume() override { return live_.ForWriting().status(); }

  std::shared_ptr<const ShardSnapshot> Snapshot(ShardId shard) override {
    return views_.Get(shard);
  }

  absl::Status WriteCache(ShardId shard, Cache cache, const ChunkSource& next) override {
    return caches_.Write(shard, cache, next);
  }

  absl::Status ReadCache(ShardId shard, Cache cache, const ChunkVisitor& visit) override {
    return caches_.Read(shard, cache, visit);
  }

  void ReclaimSpace(ShardId shard) override { reclaimer_->NoteGarbage(shard); }

  // What cannot be measured counts as zero.
  StoreUsage Usage() override {
    const std::shared_ptr<Database> database = live_.ForReading();
    StoreUsage usage = {.free_disk_bytes = reserve_->FreeBytes().value_or(0),
                        .reserved_disk_bytes = reserve_->bytes(),
                        .buffer_bytes = database->BufferBytes() + views_.cache().bytes(),
                        .max_buffer_bytes = MaxBufferBytes() + views_.cache().max_bytes()};
    std::vector<rocksdb::Env::FileAttributes> files;
    database->rocks()
        .GetEnv()
        ->GetChildrenFileAttributes(folder_->database(), &files)
        .PermitUncheckedError();
    for (const rocksdb::Env::FileAttributes& file : files) usage.disk_bytes += file.size_bytes;
    return usage;
  }

 private:
  absl::Status CommitWithDrop(ShardId shard, const std::shared_ptr<Database>& database,
                              rocksdb::WriteBatch& batch) {
    batch.Delete(codec::CollectionKey(shard));
    batch.Delete(codec::ReservedKey(shard));
    batch.Delete(codec::StateKey(shard));
    batch.Put(codec::DroppedKey(shard), {});
    // Overlapping range deletions exhaust RocksDB's memory. These never overlap.
    const std::string prefix = codec::ShardPrefix(shard);
    for (const Family family : {Family::kRows, Family::kPayloads}) {
      batch.DeleteRange(database->handle(family), prefix, codec::PrefixEnd(prefix));
    }
    const std::string receipts = codec::ReceiptPrefix(shard);
    SIXHOP_ASSIGN_OR_RETURN(const bool has_receipts,
                            Cursor(database, Family::kMeta, receipts).Next());
    if (has_receipts) batch.DeleteRange(receipts, codec::PrefixEnd(receipts));
    absl::Status status =
        caches_.Drop(shard, batch, [&] { return views_.Write(shard, database, batch, nullptr); });
    reclaimer_->NoteDrop();
    return status;
  }

  const std::unique_ptr<DataFolder> folder_;
  const std::unique_ptr<DiskReserve> reserve_;
  LiveDatabase live_;
  ShardViews views_;
  CacheStore caches_;
  std::optional<Reclaimer> reclaimer_;
};

}  // namespace
}  // namespace sixhop::storage

namespace sixhop {

using storage::Database;
using storage::DataFolder;

absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksStoreOptions& options) {
  SIXHOP_ASSIGN_OR_RETURN(std::unique_ptr<DataFolder> claimed, DataFolder::Claim(folder));
  auto reserve =
      std::make_unique<storage::DiskReserve>(claimed->reserve(), claimed->database(), options);
  reserve->BeforeFreeing(0);
  SIXHOP_RETURN_IF_ERROR(reserve->CheckRoomToOpen());
  const auto mode = claimed->is_new() ? Database::Mode::kCreate : Database::Mode::kExisting;
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Database> database,
                          Database::Open(claimed->database(), mode, options));
  if (claimed->is_new()) SIXHOP_RETURN_IF_ERROR(claimed->MarkCreated());
  reserve->Fit();
  return std::make_unique<storage::RocksStore>(std::move(claimed), std::move(reserve),
                                               std::move(database), options);
}

}  // namespace sixhop
