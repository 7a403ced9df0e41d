#include <string>
#include <vector>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class RestartTest : public EngineFixture {
 protected:
  std::vector<std::string> GraphChunks() {
    std::vector<std::string> chunks;
    Must(store_.ReadCache(store_.ShardOf("docs"), Cache::kGraph, [&](std::string_view chunk) {
      chunks.emplace_back(chunk);
      return absl::OkStatus();
    }));
    return chunks;
  }

  void SetGraphChunks(const std::vector<std::string>& chunks) {
    size_t next = 0;
    Must(store_.WriteCache(store_.ShardOf("docs"), Cache::kGraph,
                           [&] { return next < chunks.size() ? chunks[next++] : ""; }));
  }

  void ExpectAWholeGraph() {
    ExpectReadsAreRight();
    docs_.WaitIndexed();
    EXPECT_EQ(docs_.info().pending_count, 0);
    EXPECT_EQ(Must(docs_.handle().CountUnreachable()), 0);
    ExpectReadsAreRight();
  }
};

TEST_F(RestartTest, LoadsTheSnapshotAndLinksNothing) {
  Fill(1500);
  docs_.Put(MakePoints(Rows(20, Queries(1)[0]), 2000));
  docs_.Remove(IdRange(0, 50));
  Fill(100, 1450);
  const Rows queries = Queries(50);
  const Tally before = docs_.Measure(queries, {.ef = 12});

  engine_.Restart(Stop::kClose);
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.count(UpkeepStep::kLoad), 1);
  EXPECT_EQ(engine_.link_count(), 0);
  EXPECT_EQ(docs_.info().link_distance_count, 0);
  const Tally after = docs_.Measure(queries, {.ef = 12});
  EXPECT_EQ(after.plans, std::set{Plan::kWalk});
  EXPECT_NEAR(after.recall, before.recall, 0.01);
  EXPECT_NEAR(after.distance_count, before.distance_count, 0.02 * before.distance_count);

  const uint64_t snapshots = store_.count(Call::kWriteCache);
  engine_.Restart(Stop::kClose);
  EXPECT_EQ(store_.count(Call::kWriteCache), snapshots) << "an unchanged graph was written again";
  ExpectAWholeGraph();
}

TEST_F(RestartTest, BuildIsSnapshottedWithoutAClose) {
  docs_.Put(Points(3000));
  docs_.WaitIndexed();
  const auto ignore = [](std::string_view) { return absl::OkStatus(); };
  ASSERT_TRUE(Eventually(
      [&] { return store_.ReadCache(store_.ShardOf("docs"), Cache::kGraph, ignore).ok(); }));
  engine_.Restart(Stop::kAbandon);
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.link_count(), 0);
}

TEST_F(RestartTest, StaleSnapshotIsCaughtUp) {
  Fill(1500);
  const uint64_t whole_build = docs_.info().link_distance_count;
  engine_.Restart(Stop::kClose);
  const std::vector<std::string> stale = GraphChunks();
  docs_.Remove(IdRange(0, 40));
  docs_.Put(Points(20, 30));    // Ten ids come back, and ten get other vectors.
  docs_.Put(Points(10, 1500));  // New ids.
  docs_.Put({{"100"}});         // It loses its vector.
  Must(docs_.Write({UpdatePayload{{{"101", "102"}}, R"({"t":0})"}}));
  engine_.Shut(Stop::kAbandon);
  SetGraphChunks(stale);

  engine_.link_gate().Close();
  engine_.Start(store_);
  docs_.Verify();
  EXPECT_EQ(docs_.info().pending_count, 30);
  ExpectReadsAreRight();
  engine_.link_gate().Open();
  ExpectAWholeGraph();
  EXPECT_LT(docs_.info().link_distance_count, whole_build / 2);
}

TEST_F(RestartTest, SnapshotOfPointsThatAreAllGoneIsHarmless) {
  Fill(500);
  engine_.Restart(Stop::kClose);
  const std::vector<std::string> stale = GraphChunks();
  for (const size_t count : {0, 500}) {
    Must(docs_.Write({Delete{{.all = true}}}));
    Fill(count);
    engine_.Shut(Stop::kAbandon);
    SetGraphChunks(stale);
    engine_.Start(store_);
    ExpectAWholeGraph();
  }
}

TEST_F(RestartTest, DamagedSnapshotIsReportedAndRebuiltWhileScansServe) {
  Fill(800);
  engine_.Shut(Stop::kClose);
  store_.DamageCache(store_.ShardOf("docs"), Cache::kGraph);
  engine_.link_gate().Close();
  engine_.Start(store_);
  ExpectReadsAreRight();
  EXPECT_EQ(docs_.info().pending_count, 800);
  EXPECT_TRUE(Fails(engine_.errors().at(0), kDataLoss));
  engine_.link_gate().Open();
  ExpectAWholeGraph();
}

// Such as another version of the program might have written: the store's checksums pass.
TEST_F(RestartTest, SnapshotThatMakesNoSenseIsRebuilt) {
  Fill(300);
  engine_.Restart(Stop::kClose);
  const std::vector<std::string> good = GraphChunks();
  std::vector<std::vector<std::string>> bad = {{}, {"x"}, {std::string(4096, '\xff')}, good, good};
  bad[3].back().resize(bad[3].back().size() / 2);
  bad[4].back().replace(bad[4].back().size() / 2, 64, 64, '\x7f');
  for (const auto& chunks : bad) {
    engine_.Shut(Stop::kAbandon);
    SetGraphChunks(chunks);
    engine_.Start(store_);
    ExpectAWholeGraph();
  }
}

TEST_F(RestartTest, LostRowFailsItsCollectionAlone) {
  CheckedCollection other(engine_, {"other", kDimension});
  other.Put(Points(20));
  // Without a payload, nothing but the shard's state tells of the row.
  docs_.Put(MakePoints(Queries(100)));
  engine_.Shut(Stop::kClose);
  store_.LoseRow(store_.ShardOf("docs"), "42");
  engine_.Start(store_);

  EXPECT_TRUE(Fails(docs_.handle().Count(""), kDataLoss));
  EXPECT_TRUE(Fails(docs_.handle().Search(Queries(1)[0], {}), kDataLoss));
  EXPECT_TRUE(Fails(docs_.handle().Write({{Delete{{{"1"}}}}}), kDataLoss));
  EXPECT_TRUE(Fails(docs_.handle().WaitIndexed(Patience()), kDataLoss));
  EXPECT_EQ(docs_.info().state, CollectionState::kFailed);
  EXPECT_TRUE(Fails(docs_.info().error, kDataLoss, {"docs"}));
  EXPECT_TRUE(Eventually([&] { return !engine_.errors().empty(); }));
  other.Put(Points(5, 20));
  other.Verify();

  Must(engine_->Drop("docs"));
  CheckedCollection(engine_, {"docs", kDimension}).Verify();
}

TEST_F(RestartTest, CallsWaitForTheLoadOfTheirOwnCollection) {
  Fill(100);
  engine_.Shut(Stop::kClose);
  engine_.gate(UpkeepStep::kLoad).Close();
  engine_.Start(store_);
  ASSERT_TRUE(engine_.gate(UpkeepStep::kLoad).AwaitHeld());
  EXPECT_EQ(docs_.info().state, CollectionState::kLoading);
  EXPECT_FALSE(docs_.info().indexed);
  EXPECT_TRUE(
      Fails(docs_.handle().SearchById("0", {}, {}, Pace::kQuick), absl::StatusCode::kAborted));
  auto count = InBackground([&] { return docs_.handle().Count(""); });

  CheckedCollection other(engine_, {"other", kDimension});
  other.Put(Points(5));
  other.Verify();
  EXPECT_EQ(engine_.gate(UpkeepStep::kLoad).held(), 1);
  engine_.gate(UpkeepStep::kLoad).Open();
  EXPECT_EQ(Must(count.get()), 100);
}

TEST_F(RestartTest, FieldIndexesAreRemembered) {
  Fill(100);
  EXPECT_EQ(docs_.info().indexed_fields, Ids{});
  Must(docs_.handle().Count(R"({"t":1,"a.b":2,"$id":"3"})"));
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().indexed_fields, (Ids{"a.b", "t"}));

  engine_.Restart(Stop::kClose);
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().indexed_fields, (Ids{"a.b", "t"}));
  const uint64_t scans = store_.count(Call::kScanPayloads);
  EXPECT_EQ(Must(docs_.handle().Count(R"({"t":1})")), 10);
  EXPECT_EQ(store_.count(Call::kScanPayloads), scans);

  engine_.Shut(Stop::kClose);
  store_.DamageCache(store_.ShardOf("docs"), Cache::kIndexedFields);
  engine_.Start(store_);
  ExpectReadsAreRight();
}

}  // namespace
}  // namespace sixhop::test
