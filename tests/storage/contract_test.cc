// What core/model/store.h promises, on a disk that works.
#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "tests/storage/store_fixture.h"

namespace sixhop::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using Contract = StoreFixture;

TEST_F(Contract, CatalogSurvivesAndNeverReusesAShard) {
  EXPECT_EQ(store_->ReadCatalog()->next_shard, 1);
  CollectionRecord first{1, {"a", 3, Metric::kDot}};
  const CollectionRecord second{256, {"A", 4, Metric::kCosine, {8, 9, 0}}};
  ASSERT_EQ(store_->CommitCatalog({.put = second}), kOk);
  ASSERT_EQ(store_->CommitCatalog({.put = first, .aliases = Aliases{{"x", 1}, {"y", 256}}}), kOk);
  first.config.options.m = 32;
  ASSERT_EQ(store_->CommitCatalog({.put = first}), kOk);
  Reopen();
  EXPECT_THAT(store_->ReadCatalog()->collections, ElementsAre(first, second));

  ASSERT_EQ(store_->CommitCatalog({.drop = 256, .aliases = Aliases{{"x", 1}}}), kOk);
  Reopen();
  const Catalog catalog = store_->ReadCatalog().value();
  EXPECT_THAT(catalog.collections, ElementsAre(first));
  EXPECT_EQ(catalog.aliases, (Aliases{{"x", 1}}));
  EXPECT_EQ(catalog.next_shard, 257);
}

// Changes one row of `rows` at random, and says how.
RowChange ChangeAtRandom(const std::string& id, StoredRows& rows, std::mt19937& random) {
  const bool exists = rows.contains(id);
  RowChange change{.id = id, .had_payload = exists && !rows[id].payload.empty()};
  change.kind = exists ? static_cast<RowChange::Kind>(random() % 3) : RowChange::Kind::kPut;
  if (change.kind == RowChange::Kind::kDelete) {
    rows.erase(id);
    return change;
  }
  StoredRow& row = rows[id];
  if (change.kind == RowChange::Kind::kPut) {
    change.version = row.version = random();
    change.vector = row.vector = std::vector<float>(random() % 2 * 3, random());
  }
  change.payload = row.payload = std::string(random() % 3, 'a' + random() % 26);
  return change;
}

TEST_F(Contract, ShardIsReservedUntilItIsPutOrDropped) {
  for (const ShardId shard : {1, 2, 3}) ASSERT_EQ(store_->CommitCatalog({.reserve = shard}), kOk);
  ASSERT_EQ(store_->CommitCatalog({.put = {{1, {"docs", 2}}}, .drop = 3}), kOk);
  Reopen();
  const Catalog catalog = store_->ReadCatalog().value();
  EXPECT_EQ(catalog.reserved, std::vector<ShardId>{2});
  EXPECT_EQ(catalog.collections.size(), 1);
  EXPECT_EQ(catalog.next_shard, 4);
}

TEST_F(Contract, UsageFollowsTheData) {
  const StoreUsage empty = store_->Usage();
  constexpr uint64_t kBytes = 5 << 20;
  ASSERT_EQ(Put(1, RandomRows(1'024, kBytes / 1'024 / sizeof(float), 1)), kOk);
  const StoreUsage usage = store_->Usage();
  EXPECT_NEAR(usage.disk_bytes - empty.disk_bytes, kBytes, 0.1 * kBytes);
  EXPECT_GE(usage.buffer_bytes, kBytes);
  EXPECT_GT(usage.reserved_disk_bytes, empty.reserved_disk_bytes);
  EXPECT_EQ(usage.reserved_disk_bytes, std::filesystem::file_size(folder_ / "reserve"));
  EXPECT_EQ(usage.max_buffer_bytes, uint64_t{312 + 128 + 256} << 20);
}

TEST_F(Contract, RandomChangesMatchAMap) {
  const std::vector<std::string> ids = {"a",       "ab",       "b",
                                        {"\0", 1}, "\xff\xff", std::string(512, 'z')};
  const std::vector<std::string_view> views(ids.begin(), ids.end());
  std::map<ShardId, std::pair<StoredRows, ShardState>> shards = {{1, {}}, {255, {}}, {256, {}}};
  std::mt19937 random(1);
  for (uint64_t step = 1; step <= 200; ++step) {
    auto& [shard, model] = *std::next(shards.begin(), random() % shards.size());
    Change change{.state = model.second = {step, random(), random(), random()}};
    for (const std::string& id : ids) {
      if (random() % 2) change.rows.push_back(ChangeAtRandom(id, model.first, random));
    }
    ASSERT_EQ(store_->Commit(shard, change), kOk);
    if (step % 40 == 0) Reopen();

    for (auto [number, expected] : shards) {
      const auto snapshot = store_->Snapshot(number);
      ASSERT_EQ(RowsOf(*snapshot), expected.first) << "step " << step;
      ASSERT_EQ(snapshot->ReadState().value(), expected.second);
      const std::vector<std::string> payloads =
          snapshot->ReadPayloads(views, Reuse::kLikely).value();
      for (size_t i = 0; i < ids.size(); ++i)
        ASSERT_EQ(payloads[i], expected.first[ids[i]].payload);
    }
  }
}

TEST_F(Contract, ReadsManyAndRepeatedPayloads) {
  const StoredRows rows = RandomRows(100, 0, 1, 20);
  ASSERT_EQ(Put(1, rows), kOk);
  std::vector<std::string_view> ids;
  for (int pass = 0; pass < 2; ++pass) {
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) ids.push_back(row->first);
  }
  Reopen();
  const std::vector<std::string> payloads =
      store_->Snapshot(1)->ReadPayloads(ids, Reuse::kLikely).value();
  for (size_t i = 0; i < ids.size(); ++i)
    EXPECT_EQ(payloads[i], rows.at(std::string(ids[i])).payload);
  EXPECT_THAT(store_->Snapshot(1)->ReadPayloads({}, Reuse::kLikely).value(), IsEmpty());
}

TEST_F(Contract, ScansARangeOfPayloadsWithBothEnds) {
  for (const ShardId shard : {1, 2}) ASSERT_EQ(Put(shard, RandomRows(12, 0, shard, 8)), kOk);
  const auto ids_in = [&](IdBounds range) {
    std::string ids;
    EXPECT_EQ(store_->Snapshot(1)->ScanPayloads(range,
                                                [&](std::string_view id, auto) {
                                                  ids.append(id).append(" ");
                                                  return kOk;
                                                }),
              kOk);
    return ids;
  };
  EXPECT_EQ(ids_in({"10", "2"}), "10 11 2 ");
  EXPECT_EQ(ids_in({"", "1"}), "0 1 ");
  EXPECT_EQ(ids_in({"77", ""}), "8 9 ");
  EXPECT_EQ(ids_in({"a", "b"}), "");
}

TEST_F(Contract, OnlyLikelyReuseFillsTheCaches) {
  const StoredRows rows = RandomRows(1, 0, 1, 10'000);
  ASSERT_EQ(Put(1, rows), kOk);
  Reopen();
  const std::string_view id = "0";
  const auto read = [&](Reuse reuse) {
    EXPECT_EQ(store_->Snapshot(1)->ReadPayloads({&id, 1}, reuse)->front(), rows.at("0").payload);
  };
  const uint64_t before = store_->Usage().buffer_bytes;
  read(Reuse::kUnlikely);
  // After a start, a search for garbage holds a small block for a moment.
  EXPECT_TRUE(Eventually([&] { return store_->Usage().buffer_bytes <= before; }));
  read(Reuse::kLikely);
  EXPECT_GE(store_->Usage().buffer_bytes, before + 10'000);
}

TEST_F(Contract, VisitorErrorEndsAScan) {
  ASSERT_EQ(Put(1, RandomRows(3, 2, 1)), kOk);
  int visits = 0;
  EXPECT_EQ(store_->Snapshot(1)->ScanRows([&](auto...) {
    ++visits;
    return absl::CancelledError("enough");
  }),
            absl::CancelledError("enough"));
  EXPECT_EQ(visits, 1);
}

TEST_F(Contract, SnapshotOutlastsCommitsAndADrop) {
  const auto empty = store_->Snapshot(1);
  ASSERT_EQ(Put(1, RandomRows(5, 2, 1, 8), {.position = 1}), kOk);
  const auto first = store_->Snapshot(1);
  ASSERT_EQ(Put(1, RandomRows(6, 2, 2, 8), {.position = 2}), kOk);
  const auto second = store_->Snapshot(1);
  ASSERT_EQ(store_->CommitCatalog({.drop = 1}), kOk);

  EXPECT_THAT(RowsOf(*empty), IsEmpty());
  EXPECT_EQ(RowsOf(*first), RandomRows(5, 2, 1, 8));
  EXPECT_EQ(first->ReadState()->position, 1);
  EXPECT_EQ(RowsOf(*second), RandomRows(6, 2, 2, 8));
  EXPECT_THAT(Rows(1), IsEmpty());
}

TEST_F(Contract, SnapshotsTakenDuringCommitsNeverChange) {
  const auto put = [&](uint64_t position) {
    return Put(1, {{"a", {.payload = std::to_string(position)}}}, {.position = position});
  };
  ASSERT_EQ(put(0), kOk);
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (uint64_t position = 1; position <= 300; ++position) EXPECT_EQ(put(position), kOk);
    done = true;
  });
  const std::string_view id = "a";
  while (!done) {
    const auto snapshot = store_->Snapshot(1);
    const std::string position = std::to_string(snapshot->ReadState()->position);
    for (int i = 0; i < 20; ++i)
      ASSERT_EQ(snapshot->ReadPayloads({&id, 1}, Reuse::kLikely)->front(), position);
  }
}

TEST_F(Contract, ReadsGoOnDuringASyncAndWaitingCommitsShareTheNext) {
  constexpr int kWaiting = 8;
  const StoredRows rows = RandomRows(3, 2, 1, 8);
  ASSERT_EQ(Put(1, rows), kOk);
  const int syncs = disk_.log_syncs;
  disk_.log_sync_gate.Close();
  std::vector<std::future<absl::Status>> commits;
  commits.push_back(std::async(std::launch::async, [&] { return Erase(1, rows); }));
  ASSERT_TRUE(disk_.log_sync_gate.AwaitHeld());
  for (ShardId shard = 2; shard < 2 + kWaiting; ++shard) {
    commits.push_back(std::async(std::launch::async, [&, shard] { return Put(shard, rows); }));
  }

  EXPECT_EQ(Rows(1), rows);
  EXPECT_EQ(store_->ReadCatalog().status(), kOk);
  EXPECT_EQ(commits.back().wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  EXPECT_EQ(disk_.log_sync_gate.held(), 1);
  disk_.log_sync_gate.Open();
  for (auto& commit : commits) EXPECT_EQ(commit.get(), kOk);
  EXPECT_LT(disk_.log_syncs - syncs, 1 + kWaiting);
}

TEST_F(Contract, DropRemovesEverythingOfOneShard) {
  const StoredRows rows = RandomRows(5, 2, 1, 8);
  for (const ShardId shard : {254, 255, 256}) {
    ASSERT_EQ(Put(shard, rows, {.position = 1}), kOk);
    ASSERT_EQ(WriteChunks(shard, RandomChunks(2, 50'000, shard)), kOk);
    ASSERT_EQ(WriteChunks(shard, {"fields"}, Cache::kIndexedFields), kOk);
  }
  const std::string_view id = "0";
  ASSERT_EQ(store_->Snapshot(255)->ReadPayloads({&id, 1}, Reuse::kLikely)->front(),
            rows.at("0").payload);
  ASSERT_EQ(store_->CommitCatalog({.drop = 255}), kOk);
  EXPECT_EQ(store_->Snapshot(255)->ReadPayloads({&id, 1}, Reuse::kLikely)->front(), "");
  Reopen();
  EXPECT_THAT(Rows(255), IsEmpty());
  EXPECT_EQ(store_->Snapshot(255)->ReadState().value(), ShardState{});
  EXPECT_TRUE(absl::IsNotFound(ReadChunks(255).status()));
  EXPECT_TRUE(absl::IsNotFound(ReadChunks(255, Cache::kIndexedFields).status()));
  for (const ShardId shard : {254, 256}) {
    EXPECT_EQ(Rows(shard), rows);
    EXPECT_TRUE(ReadChunks(shard).value() == RandomChunks(2, 50'000, shard));
  }
}

TEST_F(Contract, CachesOfEverySizeReplaceEachOther) {
  EXPECT_TRUE(absl::IsNotFound(ReadChunks(1).status()));
  ASSERT_EQ(WriteChunks(1, {"fields"}, Cache::kIndexedFields), kOk);
  for (const Chunks& chunks :
       {RandomChunks(2, 10, 1), RandomChunks(300, 1'000, 2), RandomChunks(1, 4 << 20, 3),
        RandomChunks(2, 40'000, 4), Chunks{}, RandomChunks(3, 40'000, 5)}) {
    ASSERT_EQ(WriteChunks(1, chunks), kOk);
    EXPECT_TRUE(ReadChunks(1).value() == chunks);
    LosePower();
    Reopen();
    EXPECT_TRUE(ReadChunks(1).value() == chunks);
  }
  EXPECT_THAT(ReadChunks(1, Cache::kIndexedFields).value(), ElementsAre("fields"));
}

TEST_F(Contract, AbandonedCacheLeavesTheOldOneAndHoldsUpNoCommit) {
  const Chunks old = RandomChunks(2, 100'000, 1);
  ASSERT_EQ(WriteChunks(1, old), kOk);
  int count = 0;
  EXPECT_TRUE(
      absl::IsCancelled(store_->WriteCache(1, Cache::kGraph, [&]() -> absl::StatusOr<std::string> {
        EXPECT_EQ(Put(1, RandomRows(1, 2, count)), kOk);
        if (++count == 4) return absl::CancelledError();
        return std::string(100'000, 'x');
      })));
  EXPECT_TRUE(ReadChunks(1).value() == old);
  EXPECT_TRUE(is_empty(folder_ / "incoming"));
}

TEST_F(Contract, CacheOfAShardDroppedMeanwhileIsDiscarded) {
  ASSERT_EQ(store_->WriteCache(1, Cache::kGraph,
                               [&] {
                                 EXPECT_EQ(store_->CommitCatalog({.drop = 1}), kOk);
                                 return std::string();
                               }),
            kOk);
  EXPECT_TRUE(absl::IsNotFound(ReadChunks(1).status()));
}

}  // namespace
}  // namespace sixhop::test
