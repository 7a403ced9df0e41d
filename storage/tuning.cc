#include "storage/tuning.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

namespace sixhop::storage {
namespace {

constexpr size_t kBlockCacheBytes = 128 * kMiB;
// One takes writes while the others are flushed. With the sizes below they hold at most 312 MiB.
constexpr int kMemtablesPerFamily = 3;
constexpr size_t kRowMemtableBytes = 64 * kMiB;
constexpr size_t kPayloadMemtableBytes = 32 * kMiB;
constexpr size_t kMetaMemtableBytes = 8 * kMiB;
constexpr size_t kMaxManifestBytes = 4 * kMiB;
// Tables reach the disk as they are written, or the sync that ends one would hold up the log's.
constexpr size_t kWriteBackBytes = 1 * kMiB;

rocksdb::ColumnFamilyOptions Leveled(size_t memtable_bytes, int flushes_per_compaction,
                                     rocksdb::BlockBasedTableOptions table) {
  // Debian's build computes CRC32C in software, at a tenth of this speed.
  table.checksum = rocksdb::kXXH3;
  rocksdb::ColumnFamilyOptions family;
  family.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  family.compression = rocksdb::kNoCompression;
  family.write_buffer_size = memtable_bytes;
  family.max_write_buffer_number = kMemtablesPerFamily;
  family.level0_file_num_compaction_trigger = flushes_per_compaction;
  family.level0_slowdown_writes_trigger = 32;
  // Writes only ever slow down. A stop would last for good if the merge that it waits for met
  // damage.
  family.level0_stop_writes_trigger = 1 << 20;
  family.hard_pending_compaction_bytes_limit = 0;
  family.level_compaction_dynamic_level_bytes = true;
  family.max_bytes_for_level_base = 2 * memtable_bytes * flushes_per_compaction;
  family.ttl = 0;
  family.periodic_compaction_seconds = 0;
  return family;
}

// Written in bulk and read by scans, so many flushes may pile up before they are merged. Universal
// compaction would merge less still, but cannot give back one shard's space without rewriting all.
rocksdb::ColumnFamilyOptions Rows(rocksdb::BlockBasedTableOptions table) {
  table.block_size = 32 * kKiB;
  rocksdb::ColumnFamilyOptions family = Leveled(kRowMemtableBytes, 12, table);
  family.target_file_size_base = 128 * kMiB;
  return family;
}

// Read by key for every search, so a key should cost one probe of one table.
rocksdb::ColumnFamilyOptions Payloads(rocksdb::BlockBasedTableOptions table) {
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  table.block_restart_interval = 4;
  rocksdb::ColumnFamilyOptions family = Leveled(kPayloadMemtableBytes, 4, table);
  family.compression = rocksdb::kLZ4Compression;
  family.memtable_whole_key_filtering = true;
  family.memtable_prefix_bloom_size_ratio = 0.02;
  return family;
}

// Its tables are added and deleted whole. Nothing else reads them, so damage fails only ReadCache.
rocksdb::ColumnFamilyOptions Caches(const rocksdb::BlockBasedTableOptions& table) {
  rocksdb::ColumnFamilyOptions family = Leveled(kMetaMemtableBytes, 4, table);
  family.disable_auto_compactions = true;
  return family;
}

}  // namespace

rocksdb::DBOptions TunedDatabase() {
  rocksdb::DBOptions options;
  // The default mode drops every write after a damaged record, without a word.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // Every flush frees the whole log, which keeps restarts short, and no family is ever ahead of
  // another, which salvage needs.
  options.atomic_flush = true;
  options.max_bgerror_resume_count = 0;
  options.max_background_jobs = 3;
  options.max_file_opening_threads = 4;
  options.max_manifest_file_size = kMaxManifestBytes;
  options.bytes_per_sync = kWriteBackBytes;
  options.compaction_readahead_size = 2 * kMiB;
  // Or every log, however short, takes the space of a full memtable.
  options.allow_fallocate = false;
  // A writer waits for a sync, which is too long to spin for.
  options.enable_write_thread_adaptive_yield = false;
  // Or a reader may be the one that deletes files.
  options.avoid_unnecessary_blocking_io = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> TunedFamilies() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(kBlockCacheBytes);
  return {{rocksdb::kDefaultColumnFamilyName, Leveled(kMetaMemtableBytes, 4, table)},
          {"rows", Rows(table)},
          {"payloads", Payloads(table)},
          {"caches", Caches(table)}};
}

size_t MaxBufferBytes() {
  return kBlockCacheBytes +
         kMemtablesPerFamily * (kRowMemtableBytes + kPayloadMemtableBytes + kMetaMemtableBytes);
}

}  // namespace sixhop::storage
