#include "bench/driver/raw_rocksdb.h"

#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <memory>

namespace sixhop::bench {
namespace {

void ExitOnError(const rocksdb::Status& status) {
  if (!status.ok()) OrExit(absl::UnknownError(status.ToString()));
}

}  // namespace

double WriteRawRocksDb(const std::string& folder, const Matrix& vectors, size_t batch_points) {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kNoCompression;
  // As in Sixhop's store. With the defaults, flushes could stall the yardstick.
  options.max_write_buffer_number = 3;
  rocksdb::BlockBasedTableOptions table;
  table.checksum = rocksdb::kXXH3;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::DB* opened = nullptr;
  ExitOnError(rocksdb::DB::Open(options, folder, &opened));
  const std::unique_ptr<rocksdb::DB> db(opened);

  rocksdb::WriteOptions synced;
  synced.sync = true;
  rocksdb::WriteBatch batch;
  const Stopwatch watch;
  for (size_t first = 0; first < vectors.rows(); first += batch_points) {
    batch.Clear();
    for (size_t i = first; i < std::min(first + batch_points, vectors.rows()); ++i) {
      const std::span<const float> row = vectors.row(i);
      ExitOnError(batch.Put(std::to_string(i),
                            {reinterpret_cast<const char*>(row.data()), row.size_bytes()}));
    }
    ExitOnError(db->Write(synced, &batch));
  }
  return watch.seconds();
}

std::string RocksDbVersion() { return rocksdb::GetRocksVersionAsString(); }

}  // namespace sixhop::bench
