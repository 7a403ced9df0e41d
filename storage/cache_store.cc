#include "storage/cache_store.h"

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "storage/codec.h"
#include "storage/cursor.h"

namespace sixhop::storage {
namespace {

using codec::Bank;
using codec::CacheManifest;

// A table for each would cost a thousand small collections a thousand open files.
constexpr size_t kMaxInlineCacheBytes = size_t{64} << 10;

absl::StatusOr<CacheManifest> ReadManifest(const Database& database, ShardId shard, Cache cache) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                          database.ReadMeta(codec::ManifestKey(shard, cache)));
  if (!bytes) return absl::NotFoundError("no cache is stored");
  return codec::DecodeManifest(*bytes);
}

// Writes the manifest's inline chunks and then the rest into a table, and counts them.
absl::Status BuildTable(const Database& database, const std::string& path, ShardId shard,
                        Cache cache, const Store::ChunkSource& next, CacheManifest& manifest) {
  const rocksdb::Options options = database.rocks().GetOptions(database.handle(Family::kCaches));
  rocksdb::SstFileWriter table(rocksdb::EnvOptions(options), options, nullptr,
                               /*invalidate_page_cache=*/false);
  SIXHOP_RETURN_IF_ERROR(FromRocks(table.Open(path)));
  const auto put = [&](const std::string& chunk) {
    return FromRocks(
        table.Put(codec::ChunkKey(shard, cache, manifest.bank, manifest.chunk_count++), chunk));
  };
  for (const std::string& chunk : std::exchange(manifest.inline_chunks, {})) {
    SIXHOP_RETURN_IF_ERROR(put(chunk));
  }
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const std::string chunk, next());
    if (chunk.empty()) return FromRocks(table.Finish());
    SIXHOP_RETURN_IF_ERROR(put(chunk));
  }
}

absl::Status IngestTable(Database& database, const std::string& path) {
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.snapshot_consistency = false;
  options.write_global_seqno = false;
  // DeleteCacheTables passes over the top level.
  options.fail_if_not_bottommost_level = true;
  return database.Mutate([&] {
    return database.rocks().IngestExternalFile(database.handle(Family::kCaches), {path}, options);
  });
}

}  // namespace

absl::Status CacheStore::Write(ShardId shard, Cache cache, const Store::ChunkSource& source) {
  SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Database> database, live_.ForWriting());
  const Store::ChunkSource next = [&]() -> absl::StatusOr<std::string> {
    SIXHOP_ASSIGN_OR_RETURN(std::string chunk, source());
    SIXHOP_RETURN_IF_ERROR(live_.reserve().BeforeAdding(chunk.size()));
    return chunk;
  };
  CacheManifest manifest;
  size_t bytes = 0;
  while (bytes <= kMaxInlineCacheBytes) {
    SIXHOP_ASSIGN_OR_RETURN(std::string chunk, next());
    if (chunk.empty()) break;
    bytes += chunk.size();
    manifest.inline_chunks.push_back(std::move(chunk));
  }

  const std::string table = incoming_ / absl::StrCat(shard, "-", static_cast<int>(cache), ".sst");
  const absl::Cleanup remove_table = [&] {
    database->rocks().GetEnv()->DeleteFile(table).PermitUncheckedError();
  };
  if (bytes <= kMaxInlineCacheBytes) {
    manifest.chunk_count = manifest.inline_chunks.size();
  } else {
    const absl::StatusOr<CacheManifest> old = ReadManifest(*database, shard, cache);
    if (!old.ok() && !absl::IsNotFound(old.status())) return old.status();
    manifest.bank = old.ok() && old->bank == Bank::kFirst ? Bank::kSecond : Bank::kFirst;
    SIXHOP_RETURN_IF_ERROR(BuildTable(*database, table, shard, cache, next, manifest));
  }

  const std::lock_guard lock(mutex_);
  if (dropped_.contains(shard)) return absl::OkStatus();
  if (manifest.bank != Bank::kInline) {
    // A crash may have left a table in this bank.
    SIXHOP_RETURN_IF_ERROR(
        database->DeleteCacheTables(codec::BankPrefix(shard, cache, manifest.bank)));
    SIXHOP_RETURN_IF_ERROR(IngestTable(*database, table));
  }
  rocksdb::WriteBatch batch;
  batch.Put(codec::ManifestKey(shard, cache), codec::EncodeManifest(manifest));
  SIXHOP_RETURN_IF_ERROR(database->Write(batch));
  for (const Bank bank : {Bank::kFirst, Bank::kSecond}) {
    if (bank == manifest.bank) continue;
    SIXHOP_RETURN_IF_ERROR(database->DeleteCacheTables(codec::BankPrefix(shard, cache, bank)));
  }
  return absl::OkStatus();
}

absl::Status CacheStore::Read(ShardId shard, Cache cache, const Store::ChunkVisitor& visit) {
  const std::shared_ptr<Database> database = live_.ForReading();
  std::unique_lock lock(mutex_);
  SIXHOP_ASSIGN_OR_RETURN(const CacheManifest manifest, ReadManifest(*database, shard, cache));
  Cursor table(database, Family::kCaches, codec::BankPrefix(shard, cache, manifest.bank));
  lock.unlock();

  uint32_t count = 0;
  const auto counted = [&](std::string_view /*key*/, std::string_view chunk) {
    ++count;
    return visit(chunk);
  };
  for (const std::string& chunk : manifest.inline_chunks) {
    SIXHOP_RETURN_IF_ERROR(counted({}, chunk));
  }
  SIXHOP_RETURN_IF_ERROR(table.Visit(counted));
  if (count == manifest.chunk_count) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("a cache has ", count, " of its ", manifest.chunk_count, " chunks"));
}

absl::Status CacheStore::Drop(ShardId shard, rocksdb::WriteBatch& batch,
                              absl::FunctionRef<absl::Status()> commit) {
  for (const Cache cache : kAllCaches) batch.Delete(codec::ManifestKey(shard, cache));
  const std::lock_guard lock(mutex_);
  SIXHOP_RETURN_IF_ERROR(commit());
  dropped_.insert(shard);
  return absl::OkStatus();
}

}  // namespace sixhop::storage
