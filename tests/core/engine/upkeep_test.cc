// What background work achieves.
#include <vector>

#include "core/engine/export.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using UpkeepTest = EngineFixture;

TEST_F(UpkeepTest, LinksWithoutAnyoneWaitingForIt) {
  for (const size_t count : {1000, 1}) {
    docs_.Put(Points(count, count));
    EXPECT_TRUE(Eventually([&] { return docs_.info().indexed; }));
    EXPECT_EQ(docs_.info().pending_count, 0);
  }
}

TEST_F(UpkeepTest, AnOpenExportSeesOneStateAndDoesNotKeepTheCollectionFromBeingIndexed) {
  Fill(300);
  size_t exported = 0;
  Must(ExportPoints(docs_.handle(), "", {.max_bytes = 1'000}, [&](std::span<Point> page) {
    if (std::exchange(exported, exported + page.size()) > 0) return absl::OkStatus();
    docs_.Remove(IdRange(0, 100));
    docs_.WaitIndexed();
    return absl::OkStatus();
  }));
  EXPECT_EQ(exported, 300);
  ExpectReadsAreRight();
}

TEST_F(UpkeepTest, GraphAppearsAtTheThreshold) {
  Must(engine_->Update("docs", {.graph_threshold = 500}));
  Fill(499);
  docs_.Put({{"bare"}});
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.link_count(), 0);
  Fill(1, 499);
  EXPECT_GT(docs_.info().link_distance_count, 0);
  EXPECT_EQ(docs_.Measure(Queries(5), {.ef = 20}).plans, std::set{Plan::kWalk});

  Must(engine_->Update("docs", {.graph_threshold = 10'000}));
  Fill(10, 500);
  EXPECT_FALSE(docs_.Measure(Queries(5)).plans.contains(Plan::kWalk));
  ExpectReadsAreRight();
}

TEST_F(UpkeepTest, RebuildMakesANewGraph) {
  Fill(1000);
  const size_t rebuilds = engine_.count(UpkeepStep::kRebuild);
  const uint64_t linked = docs_.info().link_distance_count;
  Must(docs_.handle().Rebuild());
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.count(UpkeepStep::kRebuild), rebuilds + 1);
  EXPECT_GT(docs_.info().link_distance_count, linked);
  ExpectReadsAreRight();
}

TEST_F(UpkeepTest, RebuildEndsWhileVectorsArePending) {
  // A bulk build's steps are bounded by time, so the turns that linking gets would vary.
  MemoryStore store;
  TestEngine engine(store, {.threads = 2, .min_bulk_vectors = SIZE_MAX});
  CheckedCollection docs(engine, {"docs", kDimension, Metric::kL2, {.graph_threshold = 0}});
  docs.Put(Points(2000));
  docs.WaitIndexed();
  engine.link_gate().Close();
  docs.Put(Points(4000, 2000));
  ASSERT_TRUE(engine.link_gate().AwaitHeld());
  Must(docs.handle().Rebuild());
  docs.Remove(IdRange(0, 1000));
  // No sweep runs during a rebuild, so the first one shows that it has ended.
  engine.gate(UpkeepStep::kSweep).Close();
  engine.link_gate().Open();
  ASSERT_TRUE(engine.gate(UpkeepStep::kSweep).AwaitHeld());
  EXPECT_GT(docs.info().pending_count, 0);
}

TEST_F(UpkeepTest, LinkingGoesOnAfterAFailedCommit) {
  engine_.gate(UpkeepStep::kRecentre).Close();
  docs_.Put(MakePoints(random_.Gaussian(500, kDimension, 1, 50)));
  ASSERT_TRUE(engine_.gate(UpkeepStep::kRecentre).AwaitHeld());
  store_.FailNext(Call::kCommit, When::kBefore, absl::UnavailableError("disk"));
  const std::vector<Point> refused = Points(1, 500);
  const Operation operation = UpsertOf(refused);
  EXPECT_FALSE(docs_.handle().Write({&operation, 1}).ok());
  engine_.gate(UpkeepStep::kRecentre).Open();
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().pending_count, 0);
}

TEST_F(UpkeepTest, ChangeOfMRebuildsTheGraph) {
  Fill(1000);
  const Rows queries = Queries(20);
  const double wide = docs_.Measure(queries, {.ef = 10}).distance_count;
  const size_t rebuilds = engine_.count(UpkeepStep::kRebuild);
  Must(engine_->Update("docs", {.m = 16, .ef_construction = 100}));
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.count(UpkeepStep::kRebuild), rebuilds);

  Must(engine_->Update("docs", {.m = 4}));
  docs_.WaitIndexed();
  EXPECT_EQ(engine_.count(UpkeepStep::kRebuild), rebuilds + 1);
  EXPECT_LT(docs_.Measure(queries, {.ef = 10}).distance_count, 0.8 * wide);
  EXPECT_EQ(Must(docs_.handle().CountUnreachable()), 0);
}

TEST_F(UpkeepTest, ChangeOfMOutlastsARestartBeforeItsRebuild) {
  Fill(1000);
  engine_.Restart(Stop::kClose);
  docs_.WaitIndexed();
  engine_.gate(UpkeepStep::kRebuild).Close();
  Must(engine_->Update("docs", {.m = 24}));
  const auto image = store_.CrashImage();
  TestEngine restarted(*image);
  Must(Must(restarted->Find("docs")).WaitIndexed(Patience()));
  EXPECT_GE(restarted.link_count(), 1);
}

TEST_F(UpkeepTest, DeletingMostPointsGivesMemoryAndDiskBack) {
  CheckedCollection wide(engine_, {"wide", 128, Metric::kL2, {.graph_threshold = 0}});
  wide.Put(MakePoints(random_.Gaussian(3000, 128), 0, [](size_t i) { return Field("t", i % 20); }));
  wide.WaitIndexed();
  const uint64_t full = wide.info().memory_bytes;
  EXPECT_GT(full, 3000 * 128 * sizeof(float));

  Must(wide.Write({Delete{{.filter = R"({"t":{"$ne":7}})"}}}));
  wide.WaitIndexed();
  EXPECT_LT(wide.info().memory_bytes, full / 4);
  EXPECT_GE(store_.count(Call::kReclaimSpace), 1);
  wide.Verify();
  EXPECT_GE(wide.Measure(random_.Gaussian(20, 128), {.filter = R"({"t":7})"}).recall, 0.95);
  EXPECT_EQ(Must(wide.handle().CountUnreachable()), 0);
}

TEST_F(UpkeepTest, MemoryLevelsOffUnderReplacement) {
  uint64_t early = 0;
  for (size_t round = 0; round < 40; ++round) {
    Fill(250, round % 4 * 250);
    if (round == 7) early = docs_.info().memory_bytes;
  }
  EXPECT_LE(docs_.info().memory_bytes, 1.2 * early);
}

}  // namespace
}  // namespace sixhop::test
