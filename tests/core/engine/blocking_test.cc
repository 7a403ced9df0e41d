// What must go on while slow work is held. Each test ends by showing that it was held throughout.
#include <vector>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class BlockingTest : public EngineFixture {
 protected:
  // Adds, replaces, patches and deletes points, and reads after that.
  void WriteAndRead() {
    docs_.Put(Points(40, 480));
    docs_.Remove(IdRange(0, 20));
    Must(docs_.Write({UpdatePayload{{.filter = R"({"t":1})"}, R"({"t":7})"}}));
    ExpectReadsAreRight();
  }

  void ExpectProgressWhileHeld(Gate& gate) {
    ASSERT_TRUE(gate.AwaitHeld());
    WriteAndRead();
    EXPECT_GE(gate.held(), 1);
    gate.Open();
    docs_.WaitIndexed();
    EXPECT_EQ(Must(docs_.handle().CountUnreachable()), 0);
    ExpectReadsAreRight();
  }
};

TEST_F(BlockingTest, ReadsSeeTheOldStateDuringASync) {
  Fill(500);
  for (const When when : {When::kBefore, When::kAfter}) {
    const std::vector<Point> points = Points(100, 450);
    const std::vector<Operation> batch = {Delete{{.filter = R"({"t":2})"}}, UpsertOf(points),
                                          UpdatePayload{{.all = true}, R"({"patched":true})"}};
    Block(Call::kCommit, when);
    auto write = InBackground([&] { return docs_.handle().Write(batch); });
    ASSERT_TRUE(store_gate_.AwaitHeld());
    ExpectReadsAreRight();
    EXPECT_EQ(store_gate_.held(), 1);
    store_gate_.Open();
    EXPECT_EQ(Must(write.get()), Must(docs_.reference().Write(batch)));
    ExpectReadsAreRight();
    store_.SetHook(Call::kCommit, when, nullptr);
  }
}

TEST_F(BlockingTest, PendingVectorsAreFoundWhileLinkingIsHeld) {
  Fill(500);
  engine_.link_gate().Close();
  const std::vector<Point> points = Points(10, 1000);
  docs_.Put(points);
  EXPECT_EQ(docs_.info().pending_count, 10);
  EXPECT_FALSE(docs_.info().indexed);
  for (const Point& point : points) {
    EXPECT_EQ(IdsOf(docs_.Search(point.vector, {.k = 1, .ef = 1})), Ids{point.id});
  }
  ExpectProgressWhileHeld(engine_.link_gate());
}

TEST_F(BlockingTest, CallsGoOnWhileARebuildIsHeld) {
  Fill(500);
  engine_.gate(UpkeepStep::kRebuild).Close();
  Must(docs_.handle().Rebuild());
  EXPECT_FALSE(docs_.info().indexed);
  EXPECT_EQ(docs_.Measure(Queries(1)).plans, std::set{Plan::kWalk});
  ExpectProgressWhileHeld(engine_.gate(UpkeepStep::kRebuild));
}

TEST_F(BlockingTest, CallsGoOnWhileASnapshotIsHeld) {
  Block(Call::kWriteCache);
  docs_.Put(Points(3000));
  ExpectProgressWhileHeld(store_gate_);
  engine_.Restart(Stop::kAbandon);
  ExpectReadsAreRight();
}

TEST_F(BlockingTest, FiltersAnswerWhileTheirIndexIsHeld) {
  Fill(500);
  engine_.gate(UpkeepStep::kIndexField).Close();
  EXPECT_EQ(Must(docs_.handle().Count(R"({"t":1})")), 50);
  EXPECT_FALSE(docs_.info().indexed);
  ExpectProgressWhileHeld(engine_.gate(UpkeepStep::kIndexField));
  EXPECT_EQ(docs_.info().indexed_fields, Ids{"t"});
}

TEST_F(BlockingTest, FieldIndexCatchesUpOnWritesDuringItsScan) {
  Fill(500);
  engine_.gate(UpkeepStep::kIndexField).Close();
  Must(docs_.handle().Count(R"({"t":1})"));
  Block(Call::kScanPayloads);
  engine_.gate(UpkeepStep::kIndexField).Open();
  ASSERT_TRUE(store_gate_.AwaitHeld());
  store_.SetHook(Call::kScanPayloads, When::kBefore, nullptr);
  ExpectProgressWhileHeld(store_gate_);
  for (size_t t = 0; t < 10; ++t) docs_.Scroll({.filter = Field("t", t)});
}

// The reader has chosen its hits. Their slots must not pass to other points under it.
TEST_F(BlockingTest, SlowReaderKeepsItsStateAndHoldsUpNoWriter) {
  Fill(500);
  const CheckedCollection before = docs_;
  Block(Call::kReadPayloads);
  auto reader = InBackground([&, query = Queries(1)[0]] {
    before.Search(query, {.k = 200, .projection = {.vector = true}});
  });
  ASSERT_TRUE(store_gate_.AwaitHeld());
  store_.SetHook(Call::kReadPayloads, When::kBefore, nullptr);
  for (size_t round = 1; round <= 3; ++round) {
    Must(docs_.Write({Delete{{.all = true}}}));
    docs_.Put(Points(500 * round, round));
  }
  ExpectReadsAreRight();
  EXPECT_EQ(store_gate_.held(), 1);
  store_gate_.Open();
  reader.get();
}

TEST_F(BlockingTest, DropEndsAWaitAndLeavesNothingBehind) {
  engine_.link_gate().Close();
  docs_.Put(Points(3000));
  ASSERT_TRUE(engine_.link_gate().AwaitHeld());
  auto waiter = InBackground([docs = docs_.handle()] { return docs.WaitIndexed(Patience()); });
  auto drop = InBackground([&] { return engine_->Drop("docs"); });
  EXPECT_TRUE(Eventually([&] { return !engine_->Find("docs").ok(); }));
  engine_.link_gate().Open();
  Must(drop.get());
  // The linking may just finish before the drop stops it.
  const absl::Status waited = waiter.get();
  EXPECT_TRUE(waited.ok() || absl::IsNotFound(waited)) << waited;
  engine_.Shut(Stop::kClose);
  EXPECT_TRUE(store_.StoredShards().empty());
}

}  // namespace
}  // namespace sixhop::test
