#include "storage/reclaimer.h"

#include <malloc.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <vector>

#include "storage/codec.h"
#include "storage/cursor.h"

namespace sixhop::storage {
namespace {

using Clock = std::chrono::steady_clock;

// Requests that arrive during a rest share the next round.
constexpr std::chrono::milliseconds kMinRest{500};
// Drops often come in a row. They share a round, and their syncs do not wait for its flush.
constexpr std::chrono::milliseconds kGatherTime{50};
constexpr int kRestPerWork = 4;
constexpr std::chrono::seconds kRestAfterFailure{10};
constexpr std::chrono::milliseconds kSnapshotPollInterval{20};
// Small shards share tables with large ones. Their garbage waits until it is worth the copying.
constexpr uint64_t kMaxRewrittenBytesPerShardByte = 16;
// At a start, tables with this many entries for each row are worth compacting.
constexpr double kLitteredEntriesPerRow = 1.5;

struct KeyRange {
  explicit KeyRange(ShardId shard)
      : begin(codec::ShardPrefix(shard)), end(codec::PrefixEnd(begin)) {}

  std::string begin;
  std::string end;
};

// An estimate, garbage included.
uint64_t StoredBytes(const Database& database, Family family, ShardId shard) {
  const KeyRange keys(shard);
  const rocksdb::Range range(keys.begin, keys.end);
  uint64_t bytes = 0;
  database.rocks()
      .GetApproximateSizes({.include_memtables = true}, database.handle(family), &range, 1, &bytes)
      .PermitUncheckedError();
  return bytes;
}

bool WorthCompacting(const Database& database, Family family, const std::set<ShardId>& shards) {
  uint64_t shard_bytes = 0;
  for (const ShardId shard : shards) shard_bytes += StoredBytes(database, family, shard);
  if (shard_bytes == 0) return false;

  rocksdb::ColumnFamilyMetaData tables;
  database.rocks().GetColumnFamilyMetaData(database.handle(family), &tables);
  uint64_t rewritten_bytes = 0;
  for (const rocksdb::LevelMetaData& level : tables.levels) {
    for (const rocksdb::SstFileMetaData& table : level.files) {
      const auto overlaps = [&](ShardId shard) {
        const KeyRange keys(shard);
        return table.smallestkey < keys.end && table.largestkey >= keys.begin;
      };
      if (std::ranges::any_of(shards, overlaps)) rewritten_bytes += table.size;
    }
  }
  return rewritten_bytes <= kMaxRewrittenBytesPerShardByte * shard_bytes;
}

absl::Status Compact(Database& database, Family family, ShardId shard,
                     rocksdb::BottommostLevelCompaction last_level, std::atomic<bool>& cancelled) {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = last_level;
  options.canceled = &cancelled;
  const KeyRange keys(shard);
  const rocksdb::Slice begin(keys.begin);
  const rocksdb::Slice end(keys.end);
  return database.Mutate([&] {
    return database.rocks().CompactRange(options, database.handle(family), &begin, &end);
  });
}

// The engine counts garbage only since its start, and a stop forgets what it had asked for. The
// tables remember, though not by shard: so this returns all shards or none.
absl::StatusOr<std::set<ShardId>> FindOldGarbage(const std::shared_ptr<Database>& database) {
  std::set<ShardId> shards;
  uint64_t rows = 0;
  SIXHOP_RETURN_IF_ERROR(Cursor(database, Family::kMeta, codec::kStatePrefix)
                             .Visit([&](std::string_view key, std::string_view value) {
                               SIXHOP_ASSIGN_OR_RETURN(const ShardId shard,
                                                       codec::DecodeShard(key));
                               SIXHOP_ASSIGN_OR_RETURN(const ShardState state, DecodeState(value));
                               shards.insert(shard);
                               rows += state.row_count;
                               return absl::OkStatus();
                             }));
  for (const Family family : {Family::kRows, Family::kPayloads}) {
    rocksdb::TablePropertiesCollection tables;
    SIXHOP_RETURN_IF_ERROR(
        FromRocks(database->rocks().GetPropertiesOfAllTables(database->handle(family), &tables)));
    uint64_t entries = 0;
    for (const auto& [path, table] : tables) entries += table->num_entries;
    if (entries > kLitteredEntriesPerRow * rows) return shards;
  }
  return std::set<ShardId>();
}

// The block cache keeps the blocks of deleted tables until others push them out, and the allocator
// keeps what they and the flushed memtables took.
void ReleaseMemory(const Database& database) {
  database.rocks()
      .GetOptions(database.handle(Family::kPayloads))
      .table_factory->GetOptions<rocksdb::BlockBasedTableOptions>()
      ->block_cache->EraseUnRefEntries();
  malloc_trim(0);
}

}  // namespace

Reclaimer::Reclaimer(LiveDatabase& live, decltype(RocksStoreOptions::on_warning) warn)
    : live_(live), warn_(std::move(warn)), thread_([this] { Run(); }) {}

Reclaimer::~Reclaimer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    round_cancelled_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Reclaimer::NoteDrop() {
  const std::lock_guard lock(mutex_);
  due_ = true;
  changed_.notify_all();
}

void Reclaimer::NoteGarbage(ShardId shard) {
  const std::lock_guard lock(mutex_);
  littered_.insert(shard);
  due_ = true;
  changed_.notify_all();
}

void Reclaimer::Run() {
  // Damage that fails these is reported by the loads.
  for (const ShardId shard : FindOldGarbage(live_.ForReading()).value_or(std::set<ShardId>())) {
    NoteGarbage(shard);
  }
  if (const auto drops = ReadDrops(live_.ForReading()); drops.ok() && !drops->empty()) NoteDrop();
  Clock::duration rest = kMinRest;
  bool failed_before = false;
  while (Rest(rest)) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return due_ || stopping_; });
    if (changed_.wait_for(lock, kGatherTime, [&] { return stopping_.load(); })) return;
    due_ = false;
    round_cancelled_ = false;
    std::set<ShardId> littered = std::exchange(littered_, {});
    lock.unlock();

    const Clock::time_point start = Clock::now();
    const absl::Status status = Reclaim(littered);
    rest = std::max<Clock::duration>(kMinRest, kRestPerWork * (Clock::now() - start));
    const bool failed_again = std::exchange(failed_before, !status.ok());
    if (status.ok() || stopping_) continue;

    if (warn_) warn_(std::string(Annotate(status, "cannot give disk space back").message()));
    // A merge that ran out of room fails the next flush, and the retry opens the database again.
    if (failed_again) rest += kRestAfterFailure;
    // Damage does not heal.
    if (absl::IsDataLoss(status)) continue;
    lock.lock();
    littered_.merge(littered);
    due_ = true;
  }
}

bool Reclaimer::Rest(Clock::duration duration) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, duration, [&] { return stopping_.load(); });
}

// A compaction keeps whatever a snapshot can still see.
bool Reclaimer::WaitForOlderSnapshots(const Database& database) {
  const uint64_t now = database.rocks().GetLatestSequenceNumber();
  uint64_t oldest = 0;  // Zero for none.
  while (
      database.rocks().GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest) &&
      oldest != 0 && oldest < now && !database.failed()) {
    if (!Rest(kSnapshotPollInterval)) return false;
  }
  return true;
}

absl::Status Reclaimer::Reclaim(const std::set<ShardId>& littered) {
  SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Database> database, live_.ForWriting());
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<ShardId> dropped, ReadDrops(database));
  if (dropped.empty() && littered.empty()) return absl::OkStatus();
  live_.reserve().BeforeFreeing(0);
  for (const ShardId shard : dropped) {
    SIXHOP_RETURN_IF_ERROR(database->DeleteCacheTables(codec::ShardPrefix(shard)));
  }
  if (!WaitForOlderSnapshots(*database)) return absl::CancelledError();
  if (!dropped.empty()) {
    SIXHOP_RETURN_IF_ERROR(database->SkipInCompactions(dropped));
    SIXHOP_RETURN_IF_ERROR(database->Flush());
  }

  using LastLevel = rocksdb::BottommostLevelCompaction;
  for (const Family family : {Family::kRows, Family::kPayloads}) {
    for (const ShardId shard : dropped) {
      // Compacting one shard often clears its neighbours too.
      if (StoredBytes(*database, family, shard) == 0) continue;
      SIXHOP_RETURN_IF_ERROR(
          Compact(*database, family, shard, LastLevel::kForceOptimized, round_cancelled_));
    }
    if (!WorthCompacting(*database, family, littered)) continue;
    for (const ShardId shard : littered) {
      // The newer entries reach the last level and take the garbage there with them.
      SIXHOP_RETURN_IF_ERROR(Compact(*database, family, shard, LastLevel::kSkip, round_cancelled_));
    }
  }

  ReleaseMemory(*database);
  live_.reserve().Fit();

  if (dropped.empty()) return absl::OkStatus();
  // The damage that stopped them may have gone with a dropped shard.
  SIXHOP_RETURN_IF_ERROR(database->StartMerges());
  rocksdb::WriteBatch finished;
  for (const ShardId shard : dropped) finished.Delete(codec::DroppedKey(shard));
  return database->Write(finished);
}

}  // namespace sixhop::storage
