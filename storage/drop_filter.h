#pragma once

#include <rocksdb/compaction_filter.h>

#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "core/model/store.h"

namespace sixhop::storage {

// Lets compactions pass over the rows of dropped shards without reading them. Otherwise a damaged
// block would fail every compaction of its table, even after its collection was dropped.
// Thread-safe.
class DropFilter final : public rocksdb::CompactionFilterFactory {
 public:
  // Replaces the dropped shards. No snapshot may still see their rows.
  void Set(std::span<const ShardId> dropped);

  const char* Name() const override { return "DropFilter"; }
  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& context) override;

 private:
  std::mutex mutex_;
  std::set<ShardId> dropped_;
};

}  // namespace sixhop::storage
