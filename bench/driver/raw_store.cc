#include "bench/driver/raw_store.h"

#include <rocksdb/db.h>

#include <algorithm>

#include "bench/driver/timing.h"
#include "storage/codec.h"
#include "storage/database.h"
#include "storage/tuning.h"

namespace sixhop::bench {
namespace {

void Check(const rocksdb::Status& status) { OrExit(storage::FromRocks(status)); }

std::string KeyOf(const std::string& id) {
  return storage::codec::ShardPrefix(Catalog().next_shard) + id;
}

}  // namespace

struct RawStore::Parts {
  ~Parts() {
    for (rocksdb::ColumnFamilyHandle* handle : handles) {
      Check(db->DestroyColumnFamilyHandle(handle));
    }
  }

  rocksdb::ColumnFamilyHandle* Find(const std::string& family) const {
    const auto found = std::ranges::find(handles, family, &rocksdb::ColumnFamilyHandle::GetName);
    SIXHOP_CHECK(found != handles.end());
    return *found;
  }

  std::unique_ptr<rocksdb::Iterator> Seek(const std::string& family, const std::string& id) const {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    std::unique_ptr<rocksdb::Iterator> entries(db->NewIterator(options, Find(family)));
    entries->Seek(KeyOf(id));
    return entries;
  }

  double Commit(rocksdb::WriteBatch& batch) const {
    rocksdb::WriteOptions synced;
    synced.sync = true;
    const Stopwatch watch;
    Check(db->Write(synced, &batch));
    batch.Clear();
    return watch.seconds();
  }

  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
};

RawStore::RawStore(const std::string& database) : parts_(std::make_unique<Parts>()) {
  rocksdb::DBOptions options = storage::TunedDatabase();
  options.create_if_missing = options.create_missing_column_families = true;
  rocksdb::DB* opened = nullptr;
  Check(rocksdb::DB::Open(options, database, storage::TunedFamilies(), &parts_->handles, &opened));
  parts_->db.reset(opened);
}

RawStore::~RawStore() = default;

double RawStore::Read(const std::string& family, Strings ids) const {
  std::vector<std::string> keys(ids.size());
  std::ranges::transform(ids, keys.begin(), KeyOf);
  const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
  std::vector<rocksdb::Status> statuses(ids.size());
  const Stopwatch watch;
  std::vector<rocksdb::PinnableSlice> values(ids.size());
  parts_->db->MultiGet({}, parts_->Find(family), ids.size(), slices.data(), values.data(),
                       statuses.data());
  values.clear();
  const double seconds = watch.seconds();
  std::ranges::for_each(statuses, Check);
  return seconds;
}

double RawStore::Scan(const std::string& family, const std::string& from, size_t count) const {
  const Stopwatch watch;
  const auto entries = parts_->Seek(family, from);
  for (size_t i = 1; i < count && entries->Valid(); ++i) entries->Next();
  Check(entries->status());
  return watch.seconds();
}

double RawStore::Write(Strings families, Strings ids, Strings like) const {
  rocksdb::WriteBatch batch;
  std::string value;
  for (const std::string& family : families) {
    rocksdb::ColumnFamilyHandle* handle = parts_->Find(family);
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!like.empty()) Check(parts_->db->Get({}, handle, KeyOf(like[i]), &value));
      Check(like.empty() ? batch.Delete(handle, KeyOf(ids[i]))
                         : batch.Put(handle, KeyOf(ids[i]), value));
    }
  }
  return parts_->Commit(batch);
}

double RawStore::CopyTo(const std::string& database, Strings families, size_t batch_bytes) const {
  const RawStore copy(database);
  rocksdb::WriteBatch batch;
  double seconds = 0;
  for (const std::string& family : families) {
    rocksdb::ColumnFamilyHandle* handle = copy.parts_->Find(family);
    const auto entries = parts_->Seek(family, "");
    for (; entries->Valid(); entries->Next()) {
      Check(batch.Put(handle, entries->key(), entries->value()));
      if (batch.GetDataSize() >= batch_bytes) seconds += copy.parts_->Commit(batch);
    }
    Check(entries->status());
  }
  return seconds + copy.parts_->Commit(batch);
}

}  // namespace sixhop::bench
