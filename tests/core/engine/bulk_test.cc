// When the bulk build is chosen, and what may happen beside it.
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class BulkTest : public EngineFixture {
 protected:
  static constexpr size_t kMinVectors = 500;

  std::atomic<bool> spare_memory_ = true;
  MemoryStore bulk_store_;
  TestEngine bulk_{bulk_store_,
                   {.threads = 2, .min_bulk_vectors = kMinVectors, .spare_memory_bytes = [this] {
                      return spare_memory_ ? INT64_MAX : -1;
                    }}};
  CheckedCollection points_{bulk_, {"points", kDimension, Metric::kL2, {.graph_threshold = 0}}};

  void Add(size_t count, size_t first_id) {
    points_.Put(Points(count, first_id));
    points_.WaitIndexed();
  }

  void ExpectWholeGraph() {
    points_.WaitIndexed();
    EXPECT_EQ(points_.info().pending_count, 0);
    EXPECT_EQ(Must(points_.handle().CountUnreachable()), 0);
    EXPECT_GE(points_.Measure(Queries(50), {.ef = 40}).recall, 0.98);
  }
};

TEST_F(BulkTest, TakesLargeSharesAndLeavesSmallOnesToInsertion) {
  Add(2000, 0);
  EXPECT_EQ(bulk_.count(UpkeepStep::kLink), 0);
  const size_t rebuilds = bulk_.count(UpkeepStep::kRebuild);
  EXPECT_GT(rebuilds, 0);
  Add(600, 2000);
  EXPECT_GT(bulk_.count(UpkeepStep::kLink), 0);
  EXPECT_EQ(bulk_.count(UpkeepStep::kRebuild), rebuilds);
  ExpectWholeGraph();
}

TEST_F(BulkTest, RenewsAGraphOnceHalfOfItWasInserted) {
  Add(1000, 0);
  const size_t rebuilds = bulk_.count(UpkeepStep::kRebuild);
  for (size_t first = 0; first < 400; first += 100) Add(100, first);
  EXPECT_EQ(bulk_.count(UpkeepStep::kRebuild), rebuilds);
  Add(100, 400);
  EXPECT_GT(bulk_.count(UpkeepStep::kRebuild), rebuilds);
  ExpectWholeGraph();
}

TEST_F(BulkTest, GivesWayToInsertionWithoutSpareMemory) {
  spare_memory_ = false;
  Add(2000, 0);
  EXPECT_EQ(bulk_.count(UpkeepStep::kRebuild), 0);
  ExpectWholeGraph();
}

TEST_F(BulkTest, EndsThoughPendingVectorsWereReplaced) {
  Gate& gate = bulk_.gate(UpkeepStep::kRebuild);
  gate.Close();
  for (int round = 0; round < 3; ++round) points_.Put(Points(1000));
  gate.Open();
  ExpectWholeGraph();
}

TEST_F(BulkTest, GoesOnBesideAConversionThatFails) {
  MemoryStore store;
  TestEngine engine(store, {.spill_folder = "/dev/null"});
  CheckedCollection stuck(
      engine,
      {"stuck", kDimension, Metric::kL2, {.graph_threshold = 0, .memory = Memory::kCompact}});
  stuck.Put(Points(10));
  EXPECT_TRUE(Eventually([&] { return stuck.info().pending_count == 0; }));
  EXPECT_FALSE(stuck.info().indexed);
  EXPECT_FALSE(engine.errors().empty());
}

TEST_F(BulkTest, KeepsWhatIsWrittenMeanwhile) {
  Add(1000, 0);
  Gate& gate = bulk_.gate(UpkeepStep::kRebuild);
  gate.Close();
  points_.Put(Points(1500, 1000));
  ASSERT_TRUE(gate.AwaitHeld());
  points_.Remove(IdRange(800, 1300));
  points_.Put(Points(300, 2400));
  Must(bulk_->Update("points", {.lsh = true, .memory = Memory::kCompact}));
  EXPECT_GE(points_.Measure(Queries(20)).recall, 0.95);
  gate.Open();
  ExpectWholeGraph();
  points_.Verify();
  EXPECT_TRUE(bulk_.errors().empty());
}

TEST_F(BulkTest, CompactionWithoutSpareMemoryGoesByWayOfAFile) {
  Add(1000, 0);
  const uint64_t full = points_.info().memory_bytes;
  spare_memory_ = false;
  bulk_.gate(UpkeepStep::kConvert).Close();
  points_.Remove(IdRange(0, 500));
  // The originals stay in the file for as long as there is no room.
  points_.WaitIndexed();
  EXPECT_EQ(bulk_.count(UpkeepStep::kConvert), 0);
  spare_memory_ = true;
  ASSERT_TRUE(bulk_.gate(UpkeepStep::kConvert).AwaitHeld());
  const uint64_t in_between = points_.info().memory_bytes;
  EXPECT_GE(points_.Measure(Queries(20), {.ef = 40}).recall, 0.95);
  bulk_.gate(UpkeepStep::kConvert).Open();
  ASSERT_TRUE(Eventually([&] { return points_.info().memory_bytes > in_between; }));
  ExpectWholeGraph();
  EXPECT_EQ(points_.info().memory_bytes, in_between + 500 * kDimension * sizeof(float));
  EXPECT_LT(points_.info().memory_bytes, 0.6 * full);
  points_.Verify();
}

}  // namespace
}  // namespace sixhop::test
