#include <atomic>
#include <memory>
#include <vector>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using CancellationTest = EngineFixture;

// A caller that leaves after it has been asked that many times.
Cancellation After(int checks) {
  return Cancellation([left = std::make_shared<std::atomic<int>>(checks)] {
    return --*left < 0 ? absl::CancelledError("the caller left") : absl::OkStatus();
  });
}

TEST_F(CancellationTest, LongReadsStop) {
  Fill(5000);
  // Keeps the filter with the plain evaluator.
  engine_.gate(UpkeepStep::kIndexField).Close();
  const Collection docs = docs_.handle();
  const Rows queries = Queries(300);
  EXPECT_TRUE(Fails(docs.Count(R"({"t":1})", After(2)), kCancelled));
  EXPECT_TRUE(Fails(docs.Scroll({.filter = R"({"t":11})"}, After(2)), kCancelled));
  EXPECT_TRUE(Fails(docs.Search(queries[0], {.exact = true}, After(0)), kCancelled));
  EXPECT_TRUE(Fails(docs.SearchBatch(Flatten(queries), {}, After(3)), kCancelled));

  // The index that a cancelled call asked for is built all the same.
  engine_.gate(UpkeepStep::kIndexField).Open();
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().indexed_fields, Ids{"t"});
}

TEST_F(CancellationTest, WaitsEndWithTheCallersStatus) {
  engine_.link_gate().Close();
  docs_.Put(Points(100));
  EXPECT_TRUE(Fails(docs_.handle().WaitIndexed(After(2)), kCancelled, {"the caller left"}));

  engine_.Shut(Stop::kAbandon);
  engine_.gate(UpkeepStep::kLoad).Close();
  engine_.Start(store_);
  EXPECT_TRUE(Fails(docs_.handle().Get({{"1"}}, {}, After(2)), kCancelled));
  EXPECT_TRUE(Fails(docs_.handle().Search(Queries(1)[0], {}, After(2)), kCancelled));
  EXPECT_TRUE(Fails(docs_.handle().Write({{Delete{{.all = true}}}}, After(2)), kCancelled));
  engine_.gate(UpkeepStep::kLoad).Open();
  docs_.Verify();
}

TEST_F(CancellationTest, CancelledWriteChangesNothing) {
  Fill(3000);
  engine_.gate(UpkeepStep::kIndexField).Close();
  const std::vector<Point> points = Points(10, 5000);
  const std::vector<Operation> batch = {UpsertOf(points), Delete{{.filter = R"({"t":1})"}}};
  // The caller leaves at each point in turn at which it is asked, until the write gets through.
  int checks = 0;
  for (; !docs_.handle().Write(batch, After(checks)).ok(); ++checks) {
    ASSERT_LT(checks, 1000);
    ASSERT_EQ(Must(docs_.handle().Count("")), 3000);
  }
  EXPECT_GT(checks, 0);
  Must(docs_.reference().Write(batch));
  docs_.Verify();
}

// A write that is held back keeps asking whether its caller has left, which shows the wait without
// a clock.
TEST(BackPressureTest, WritesSlowDownPastTheLimitOfPendingVectors) {
  MemoryStore store;
  TestEngine engine(store, {.max_pending_vectors = 100});
  CheckedCollection linked(engine, {"linked", 2, Metric::kL2, {.graph_threshold = 0}});
  CheckedCollection scanned(engine, {"scanned", 2, Metric::kL2, {.graph_threshold = 1'000'000}});
  RandomData random(1);
  const auto write = [&](const CheckedCollection& collection, size_t first_id) {
    const std::vector<Point> points = MakePoints(random.Gaussian(3000, 2), first_id);
    return collection.handle().Write({{UpsertOf(points)}}, After(8)).status();
  };
  engine.link_gate().Close();
  Must(write(linked, 0));
  EXPECT_TRUE(Fails(write(linked, 3000), kCancelled));
  EXPECT_EQ(linked.info().point_count, 3000);

  // One that is not valid is refused without the wait.
  const std::vector<Point> too_wide = MakePoints(random.Gaussian(3000, 3));
  EXPECT_TRUE(Fails(linked.handle().Write({{UpsertOf(too_wide)}}, After(8)), kInvalid));

  // Slower, but not stopped, and other collections are not affected.
  Must(linked.handle().Write({{UpsertOf(MakePoints({{1, 2}}, 9000)), Delete{{{"0"}}}}}));
  Must(write(scanned, 0));
  Must(write(scanned, 3000));
  ASSERT_TRUE(engine.link_gate().AwaitHeld());

  engine.link_gate().Open();
  linked.WaitIndexed();
  Must(write(linked, 3000));
}

}  // namespace
}  // namespace sixhop::test
