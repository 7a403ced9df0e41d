// Crashes, damaged files, failing disks and folders that are not ours to use.
#include <fstream>
#include <thread>

#include "tests/storage/store_fixture.h"

namespace sixhop::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using Fault = FaultyDisk::Fault;

void ExpectRefusal(const absl::Status& status, const char* words) {
  EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr(words));
}

using Folder = StoreFixture;

TEST_F(Folder, IsRefusedWhileInUse) {
  ExpectRefusal(OpenRocksStore(folder_).status(), "in use by another server");
  ExpectRefusal(SalvageRocksStore(folder_).status(), "in use by another server");
  EXPECT_EQ(Put(1, RandomRows(1, 2, 1)), kOk);
}

TEST_F(Folder, WithANewerFormatIsRefused) {
  std::string format;
  std::getline(std::ifstream(folder_ / "FORMAT"), format, '\0');
  EXPECT_EQ(format, "sixhop 1\n");
  std::ofstream(folder_ / "FORMAT") << "sixhop 2\n";
  ExpectRefusal(TryOpen(), "has format 2, but this server reads format 1");
  std::ofstream(folder_ / "FORMAT") << "A4\n";
  ExpectRefusal(TryOpen(), "did not write");
}

TEST_F(Folder, WithOtherFilesIsRefusedAndLeftAlone) {
  folder_ = scratch_.path() / "other";
  fs::create_directories(folder_ / "incoming");
  ExpectRefusal(TryOpen(), "holds other files, such as \"incoming\"");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(Folder, OfAFreshVolumeOrHalfMadeIsTaken) {
  store_.reset();
  fs::remove(folder_ / "FORMAT");
  EXPECT_EQ(TryOpen(), kOk);
  folder_ = scratch_.path() / "volume";
  fs::create_directories(folder_ / "lost+found");
  EXPECT_EQ(TryOpen(), kOk);
}

TEST_F(Folder, ThatIsAFileIsRefused) {
  folder_ /= "FORMAT";
  EXPECT_THAT(TryOpen().ToString(), HasSubstr("cannot use the data folder"));
}

TEST_F(Folder, WithoutItsDatabaseIsNotTakenForEmpty) {
  store_.reset();
  fs::remove(folder_ / "rocksdb/CURRENT");
  EXPECT_TRUE(absl::IsDataLoss(TryOpen()));
}

// Shards 1 to 4 got one commit each, of the same size, and then the power went.
class Log : public StoreFixture {
 protected:
  Log() {
    for (ShardId shard = 1; shard <= 4; ++shard) EXPECT_EQ(Put(shard, rows_), kOk);
    LosePower();
    log_ = LargestFile(".log");
  }

  void ExpectOnlyFirstShards(ShardId count) {
    Reopen();
    for (ShardId shard = 1; shard <= 4; ++shard) {
      EXPECT_TRUE(Rows(shard) == (shard <= count ? rows_ : StoredRows{})) << "shard " << shard;
    }
  }

  const StoredRows rows_ = RandomRows(100, 128, 1, 20);
  fs::path log_;
};

TEST_F(Log, KeepsEveryAcknowledgedCommit) { ExpectOnlyFirstShards(4); }

TEST_F(Log, WithATornTailLosesThatCommitWhole) {
  fs::resize_file(log_, fs::file_size(log_) - 1'000);
  ExpectOnlyFirstShards(3);
}

TEST_F(Log, WithDamageIsRefusedUntilSalvaged) {
  const uint64_t bytes = fs::file_size(log_);
  FlipByte(log_, bytes * 3 / 8);
  EXPECT_TRUE(absl::IsDataLoss(TryOpen()));
  EXPECT_TRUE(absl::IsDataLoss(TryOpen()));
  const fs::path kept = SalvageRocksStore(folder_).value();
  EXPECT_EQ(fs::file_size(kept / log_.filename()), bytes);
  ExpectOnlyFirstShards(1);
}

class CacheTable : public StoreFixture {
 protected:
  CacheTable() {
    EXPECT_EQ(Put(1, rows_), kOk);
    EXPECT_EQ(WriteChunks(1, chunks_), kOk);
    LosePower();
    table_ = LargestFile(".sst");
  }

  void ExpectOnlyTheCacheLost() {
    Reopen();
    EXPECT_TRUE(absl::IsDataLoss(ReadChunks(1).status()));
    EXPECT_EQ(Rows(1), rows_);
    ASSERT_EQ(WriteChunks(1, chunks_), kOk);
    Reopen();
    EXPECT_TRUE(ReadChunks(1).value() == chunks_);
  }

  const StoredRows rows_ = RandomRows(10, 4, 1, 8);
  const Chunks chunks_ = RandomChunks(4, 100'000, 1);
  fs::path table_;
};

TEST_F(CacheTable, WithADamagedChunk) {
  FlipByte(table_, fs::file_size(table_) * 5 / 8);
  ExpectOnlyTheCacheLost();
}

TEST_F(CacheTable, CutShort) {
  fs::resize_file(table_, fs::file_size(table_) / 2);
  ExpectOnlyTheCacheLost();
}

TEST_F(CacheTable, Missing) {
  fs::remove(table_);
  ExpectOnlyTheCacheLost();
}

using RowTable = StoreFixture;

TEST_F(RowTable, WithDamageFailsItsScanOrTheOpening) {
  ASSERT_EQ(Put(1, RandomRows(1'000, 64, 1)), kOk);
  store_.reset();
  const fs::path table = LargestFile(".sst");
  FlipByte(table, fs::file_size(table) / 2);
  Reopen();
  EXPECT_TRUE(absl::IsDataLoss(store_->Snapshot(1)->ScanRows([](auto...) { return kOk; })));
  fs::resize_file(table, fs::file_size(table) / 2);
  EXPECT_TRUE(absl::IsDataLoss(TryOpen()));
}

using Disk = StoreFixture;

TEST_F(Disk, FullRefusesWritesServesReadsAndResumes) {
  const StoredRows old = RandomRows(10, 4, 1, 8);
  ASSERT_EQ(Put(1, old), kOk);
  Reopen();  // With empty memtables, RocksDB's own recovery would keep the torn log.
  {
    const auto before = store_->Snapshot(1);
    disk_.fault = Fault::kFull;
    EXPECT_TRUE(absl::IsResourceExhausted(Put(1, RandomRows(10, 4, 2, 8))));
    EXPECT_THAT(store_->Resume().ToString(), HasSubstr("RESOURCE_EXHAUSTED: the disk is full"));
    EXPECT_TRUE(absl::IsResourceExhausted(Put(2, old)));
    EXPECT_TRUE(absl::IsResourceExhausted(WriteChunks(1, {"x"})));
    EXPECT_EQ(Rows(1), old);

    disk_.fault = Fault::kNone;
    ASSERT_EQ(store_->Resume(), kOk);
    EXPECT_EQ(Rows(1), old);
    ASSERT_EQ(Put(1, RandomRows(10, 4, 3, 8)), kOk);
    EXPECT_EQ(RowsOf(*before), old);
  }
  LosePower();
  Reopen();
  EXPECT_EQ(Rows(1), RandomRows(10, 4, 3, 8));
  EXPECT_THAT(Rows(2), IsEmpty());
}

TEST_F(Disk, AfterAFailedSyncResumeShowsWhatARestartWould) {
  const StoredRows rows = RandomRows(10, 4, 1, 8);
  {
    const auto before = store_->Snapshot(1);
    disk_.fault = Fault::kSyncFails;
    EXPECT_TRUE(absl::IsUnavailable(Put(1, rows)));
    EXPECT_TRUE(absl::IsUnavailable(store_->Resume()));
    disk_.fault = Fault::kNone;
    ASSERT_EQ(store_->Resume(), kOk);
    EXPECT_EQ(Rows(1), rows);
    EXPECT_THAT(RowsOf(*before), IsEmpty());
  }
  LosePower();
  Reopen();
  EXPECT_EQ(Rows(1), rows);
}

TEST_F(Disk, ComingAndGoingUnderWritersLosesNoAcknowledgedCommit) {
  std::array<std::atomic<uint64_t>, 3> acknowledged{};
  {
    std::vector<std::jthread> writers;
    writers.reserve(acknowledged.size());
    for (size_t shard = 0; shard < acknowledged.size(); ++shard) {
      writers.emplace_back([&, shard](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          const uint64_t next = acknowledged[shard];
          if (Put(shard + 1, {{std::to_string(next), {next}}}).ok()) ++acknowledged[shard];
          EXPECT_GE(Rows(shard + 1).size(), acknowledged[shard]);
        }
      });
    }
    for (int round = 0; round < 6; ++round) {
      disk_.fault = round % 2 ? Fault::kFull : Fault::kSyncFails;
      EXPECT_TRUE(Eventually([&] { return !Put(9, {}).ok(); }));
      disk_.fault = Fault::kNone;
      const uint64_t before = acknowledged[round % 3];
      EXPECT_TRUE(Eventually([&] { return acknowledged[round % 3] > before + 2; }));
    }
  }
  Reopen();
  for (size_t shard = 0; shard < acknowledged.size(); ++shard) {
    const StoredRows rows = Rows(shard + 1);
    for (uint64_t i = 0; i < acknowledged[shard]; ++i)
      ASSERT_TRUE(rows.contains(std::to_string(i)));
  }
}

}  // namespace
}  // namespace sixhop::test
