#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/rocks_store.h"
#include "tests/storage/faulty_disk.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {

inline const absl::Status kOk;

struct StoredRow {
  uint64_t version = 0;
  std::vector<float> vector;
  std::string payload;

  bool operator==(const StoredRow&) const = default;
};

using StoredRows = std::map<std::string, StoredRow>;
using Chunks = std::vector<std::string>;

// Both scans, joined, which must be what ScanPoints gives.
StoredRows RowsOf(const ShardSnapshot& snapshot);
// Ids "0" to count - 1 with that version. Vectors and payloads do not compress.
StoredRows RandomRows(size_t count, size_t dimension, uint64_t version, size_t payload_bytes = 0);
Chunks RandomChunks(size_t count, size_t bytes, uint64_t seed);
void FlipByte(const std::filesystem::path& file, uint64_t offset);

// An open store on a FaultyDisk.
class StoreFixture : public testing::Test {
 protected:
  StoreFixture() { Reopen(); }

  // Closes the store first, if it is open.
  absl::Status TryOpen();
  void Reopen() { ASSERT_EQ(TryOpen(), kOk); }
  // Leaves the store closed, and `folder_` as a loss of power would.
  void LosePower();

  absl::Status Put(ShardId shard, const StoredRows& rows, const ShardState& state = {});
  absl::Status Erase(ShardId shard, const StoredRows& rows);
  StoredRows Rows(ShardId shard) { return RowsOf(*store_->Snapshot(shard)); }

  absl::Status WriteChunks(ShardId shard, const Chunks& chunks, Cache cache = Cache::kGraph);
  absl::StatusOr<Chunks> ReadChunks(ShardId shard, Cache cache = Cache::kGraph);

  // Without the reserve.
  uint64_t DiskBytes() const;
  std::filesystem::path LargestFile(const std::string& extension) const;

  ScratchFolder scratch_;
  std::filesystem::path folder_ = scratch_.path() / "data";
  FaultyDisk disk_;
  std::atomic<int> failed_merges_ = 0;
  std::unique_ptr<Store> store_;
};

}  // namespace sixhop::test
