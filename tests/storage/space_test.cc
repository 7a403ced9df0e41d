// Disk space comes back, and small collections take little.
#include <future>
#include <thread>

#include "tests/storage/store_fixture.h"

namespace sixhop::test {
namespace {

constexpr uint64_t kMiB = 1 << 20;

class Space : public StoreFixture {
 protected:
  // 2 MiB of vectors and 1 MiB of payloads.
  static StoredRows ThreeMiB(uint64_t version) { return RandomRows(1'024, 512, version, 1'024); }

  void ExpectShrinksTo(uint64_t bytes) {
    constexpr uint64_t kOverheadBytes = kMiB / 2;
    EXPECT_TRUE(Eventually([&] { return DiskBytes() < bytes + kOverheadBytes; })) << DiskBytes();
  }
};

TEST_F(Space, AfterADropDespiteASnapshotOfAnotherShard) {
  ASSERT_EQ(Put(1, ThreeMiB(1)), kOk);
  ASSERT_EQ(Put(2, ThreeMiB(2)), kOk);
  ASSERT_EQ(WriteChunks(2, RandomChunks(2, kMiB, 1)), kOk);
  Reopen();
  ASSERT_EQ(Put(2, ThreeMiB(3)), kOk);
  const auto idle = store_->Snapshot(1);
  ASSERT_EQ(store_->CommitCatalog({.drop = 2}), kOk);
  ExpectShrinksTo(3 * kMiB);
  EXPECT_TRUE(RowsOf(*idle) == ThreeMiB(1));
}

TEST_F(Space, AfterADropThatARestartInterrupted) {
  ASSERT_EQ(Put(1, ThreeMiB(1)), kOk);
  ASSERT_EQ(WriteChunks(1, RandomChunks(2, kMiB, 1)), kOk);
  Reopen();
  ASSERT_EQ(store_->CommitCatalog({.drop = 1}), kOk);
  Reopen();
  ExpectShrinksTo(0);
}

TEST_F(Space, AfterADropOnceItsLastReaderLeaves) {
  ASSERT_EQ(Put(1, ThreeMiB(1)), kOk);
  ASSERT_EQ(WriteChunks(1, RandomChunks(2, kMiB, 1)), kOk);
  auto reader = store_->Snapshot(1);
  ASSERT_EQ(store_->CommitCatalog({.drop = 1}), kOk);
  ExpectShrinksTo(3 * kMiB);
  EXPECT_TRUE(RowsOf(*reader) == ThreeMiB(1));
  reader.reset();
  ExpectShrinksTo(0);
}

class DamagedShard : public Space, public testing::WithParamInterface<bool> {};

TEST_P(DamagedShard, IsGoneAfterItsDrop) {
  const StoredRows neighbour = RandomRows(64, 128, 1, 16);
  ASSERT_EQ(Put(1, neighbour), kOk);
  ASSERT_EQ(Put(2, ThreeMiB(2)), kOk);
  ASSERT_EQ(Put(3, neighbour), kOk);
  store_.reset();
  const std::filesystem::path table = LargestFile(".sst");
  FlipByte(table, std::filesystem::file_size(table) / 2);
  Reopen();
  ASSERT_TRUE(absl::IsDataLoss(store_->Snapshot(2)->ScanRows([](auto...) { return kOk; })));
  ASSERT_EQ(store_->CommitCatalog({.drop = 2}), kOk);
  if (GetParam()) Reopen();
  ExpectShrinksTo(0);
  EXPECT_TRUE(Rows(1) == neighbour);
  EXPECT_TRUE(Rows(2).empty());
  EXPECT_TRUE(Rows(3) == neighbour);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutARestart, DamagedShard, testing::Bool());

TEST_F(Space, AfterManyDrops) {
  const StoredRows rows = RandomRows(64, 128, 1);
  for (ShardId shard = 1; shard <= 200; ++shard) {
    ASSERT_EQ(Put(shard, rows), kOk);
    if (shard == 100) Reopen();
  }
  for (ShardId shard = 1; shard <= 200; ++shard) {
    ASSERT_EQ(store_->CommitCatalog({.drop = shard}), kOk);
  }
  ExpectShrinksTo(0);
}

TEST_F(Space, AfterReplacingAndThenDeletingEveryRow) {
  for (uint64_t version = 1; version <= 6; ++version) {
    ASSERT_EQ(Put(1, ThreeMiB(version)), kOk);
    if (version % 2 == 0) {
      store_->ReclaimSpace(1);
      ExpectShrinksTo(3 * kMiB);
    }
  }
  EXPECT_TRUE(Rows(1) == ThreeMiB(6));
  ASSERT_EQ(Erase(1, ThreeMiB(6)), kOk);
  store_->ReclaimSpace(1);
  ExpectShrinksTo(0);
}

TEST_F(Space, AfterReplacingRowsWithARestartBeforeAnyRequest) {
  for (uint64_t version = 1; version <= 2; ++version) {
    ASSERT_EQ(Put(1, ThreeMiB(version), {.row_count = 1'024}), kOk);
    Reopen();
  }
  ExpectShrinksTo(3 * kMiB);
  EXPECT_TRUE(Rows(1) == ThreeMiB(2));
}

TEST_F(Space, AfterAWriteHasFailedDuringACompaction) {
  for (uint64_t version = 1; version <= 2; ++version) {
    // With so many rows, a start sees no garbage.
    ASSERT_EQ(Put(1, ThreeMiB(version), {.row_count = 2'048}), kOk);
    Reopen();
  }
  disk_.table_sync_gate.Close();
  store_->ReclaimSpace(1);
  ASSERT_TRUE(disk_.table_sync_gate.AwaitHeld());
  disk_.fault = FaultyDisk::Fault::kIoError;
  ASSERT_NE(Put(2, RandomRows(1, 8, 1)), kOk);
  auto resumed = std::async(std::launch::async, [this] { return store_->Resume(); });
  // Nothing shows when that has cancelled the compaction and waits for it.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  disk_.table_sync_gate.Open();
  ASSERT_EQ(resumed.get(), kOk);
  ASSERT_EQ(store_->Snapshot(2)->ReadState().status(), kOk);  // As the engine settles a write.
  ASSERT_EQ(store_->CommitCatalog({.drop = 1}), kOk);
  ExpectShrinksTo(0);
}

TEST_F(Space, AfterReplacingACache) {
  for (uint64_t round = 0; round < 4; ++round) {
    ASSERT_EQ(WriteChunks(1, RandomChunks(2, kMiB, round)), kOk);
    ASSERT_EQ(ReadChunks(1).status(), kOk);
    ExpectShrinksTo(2 * kMiB);
  }
  ASSERT_EQ(WriteChunks(1, {"small"}), kOk);
  ExpectShrinksTo(0);
}

TEST_F(Space, OfSmallCollectionsIsAFewFiles) {
  for (ShardId shard = 1; shard <= 200; ++shard) {
    ASSERT_EQ(Put(shard, RandomRows(2, 8, shard, 8)), kOk);
    ASSERT_EQ(WriteChunks(shard, {"fields"}, Cache::kIndexedFields), kOk);
  }
  Reopen();
  ExpectShrinksTo(0);
  EXPECT_LT(std::distance(std::filesystem::directory_iterator(folder_ / "rocksdb"), {}), 16);
}

}  // namespace
}  // namespace sixhop::test
