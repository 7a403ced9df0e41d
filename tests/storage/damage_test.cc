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

TEST_F(Log, WithAWrongLengthInItsLastBlockIsNotTakenForTorn) {
  constexpr uint64_t kBlockBytes = 32 << 10;
  FlipByte(log_, fs::file_size(log_) / kBlockBytes * kBlockBytes + 5);
  EXPECT_THAT(TryOpen().ToString(), HasSubstr("DATA_LOSS: stored data is damaged (a record has"));
  ASSERT_EQ(SalvageRocksStore(folder_).status(), kOk);
  ExpectOnlyFirstShards(3);
}

class CacheTable : public StoreFixture {
 protected:
  CacheTable() {
    EXPECT_EQ(Put(1, rows_), kOk);
    EXPECT_EQ(WriteChunks(1, chunks_), kOk);
    EXPECT_EQ(WriteChunks(2, {chunks_[0]}), kOk);
    LosePower();
    table_ = LargestFile(".sst");
  }

  void ExpectOnlyTheCacheLost() {
    Reopen();
    EXPECT_TRUE(absl::IsDataLoss(ReadChunks(1).status()));
    EXPECT_EQ(Rows(1), rows_);
    EXPECT_TRUE(ReadChunks(2).value() == Chunks{chunks_[0]});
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

TEST_F(RowTable, WithAPayloadButNoRowFailsTheJoinedScan) {
  for (const char* id : {"0a", "z"}) {
    const ShardId shard = std::string_view(id).size();
    ASSERT_EQ(Put(shard, RandomRows(3, 2, 1, 4)), kOk);
    ASSERT_EQ(store_->Commit(shard, {{{RowChange::Kind::kPutPayload, id, 0, {}, "x"}}}), kOk);
    EXPECT_TRUE(absl::IsDataLoss(store_->Snapshot(shard)->ScanPoints([](auto&) { return kOk; })));
  }
}

TEST_F(RowTable, WithDamageThatAMergeMeetsFailsNoWriteOfOthers) {
  const StoredRows damaged = RandomRows(1'000, 0, 1, 200);
  const auto write_around = [&](uint64_t version) {
    for (const ShardId shard : {1, 3}) ASSERT_EQ(Put(shard, RandomRows(5, 2, version, 8)), kOk);
  };
  ASSERT_EQ(Put(2, damaged), kOk);
  store_.reset();
  const fs::path table = LargestFile(".sst");
  FlipByte(table, fs::file_size(table) / 2);
  // Each opening ends one more table, and four are merged.
  for (uint64_t version = 1; version <= 4; ++version) {
    Reopen();
    write_around(version);
  }
  ASSERT_TRUE(Eventually([&] { return failed_merges_ > 0; }));
  const int syncs = disk_.log_syncs;
  const fs::path log = LargestFile(".log");
  for (uint64_t version = 5; version <= 50; ++version) write_around(version);
  EXPECT_EQ(disk_.log_syncs - syncs, 2 * 46);
  EXPECT_EQ(LargestFile(".log"), log) << "the database was opened again";

  ASSERT_EQ(store_->CommitCatalog({.drop = 2}), kOk);
  EXPECT_TRUE(Eventually([&] { return !fs::exists(table); }));
  EXPECT_EQ(failed_merges_, 1);
  EXPECT_EQ(Rows(3), RandomRows(5, 2, 50, 8));
}

TEST_F(RowTable, ThatDoesNotOpenIsGivenUpBySalvage) {
  const StoredRows sound = RandomRows(10, 4, 1, 8);
  ASSERT_EQ(Put(1, sound), kOk);
  for (const bool missing : {false, true}) {
    Reopen();
    ASSERT_EQ(Put(2, RandomRows(1'000, 64, 1), {.row_count = 1'000}), kOk);
    store_.reset();
    const fs::path table = LargestFile(".sst");
    missing ? void(fs::remove(table)) : FlipByte(table, fs::file_size(table) - 1);
    EXPECT_TRUE(absl::IsDataLoss(TryOpen()));
    const absl::StatusOr<fs::path> kept = SalvageRocksStore(folder_);
    ASSERT_EQ(kept.status(), kOk);
    EXPECT_NE(fs::exists(*kept / table.filename()), missing);
    Reopen();
    EXPECT_EQ(Rows(1), sound);
    // The engine's load compares these two.
    EXPECT_THAT(Rows(2), IsEmpty());
    EXPECT_EQ(store_->Snapshot(2)->ReadState()->row_count, 1'000);
  }
}

TEST_F(Folder, WithADamagedCatalogIsNotSalvaged) {
  ASSERT_EQ(store_->CommitCatalog({.put = {{1, {"docs", 2}}}}), kOk);
  store_.reset();
  const fs::path table = LargestFile(".sst");
  fs::resize_file(table, 10);
  EXPECT_THAT(SalvageRocksStore(folder_).status().ToString(), HasSubstr("list of collections"));
  EXPECT_TRUE(fs::exists(table));
  ExpectRefusal(SalvageRocksStore(folder_ / "none").status(), "holds no data");
  EXPECT_FALSE(fs::exists(folder_ / "none"));
}

using Disk = StoreFixture;

TEST_F(Disk, FilledByAnotherProgramTakesDeletesDropsAndARestart) {
  const StoredRows kept = RandomRows(10, 4, 1, 8);
  const auto fill_disk = [&] {
    ASSERT_GT(store_->Usage().reserved_disk_bytes, 0);
    disk_.LeaveFree(folder_, 0);
    EXPECT_THAT(Put(1, RandomRows(1, 4, 9)).ToString(),
                HasSubstr("RESOURCE_EXHAUSTED: the disk is full; writes resume once"));
  };
  ASSERT_EQ(Put(1, kept), kOk);
  ASSERT_EQ(Put(2, RandomRows(1'024, 2'048, 1)), kOk);
  fill_disk();
  LosePower();
  Reopen();
  EXPECT_EQ(Rows(1), kept);

  disk_.LeaveFree(folder_, 1 << 30);
  ASSERT_EQ(Put(3, kept), kOk);
  fill_disk();
  EXPECT_EQ(Erase(3, kept), kOk);
  EXPECT_THAT(Rows(3), IsEmpty());
  EXPECT_TRUE(absl::IsResourceExhausted(Put(3, kept)));
  ASSERT_EQ(store_->CommitCatalog({.drop = 2}), kOk);
  EXPECT_TRUE(Eventually([&] { return Put(3, kept).ok(); }));
  EXPECT_EQ(Rows(1), kept);
}

TEST_F(Disk, FullRefusesWritesServesReadsAndResumes) {
  const StoredRows old = RandomRows(10, 4, 1, 8);
  ASSERT_EQ(Put(1, old), kOk);
  Reopen();  // With empty memtables, RocksDB's own recovery would keep the torn log.
  {
    const auto before = store_->Snapshot(1);
    disk_.FaultAfter(0, Fault::kFull);  // In the middle of the write.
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
