// Searches at a target recall: calibration and the audit.
#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

constexpr size_t kWidth = 32;
constexpr size_t kPoints = 3'000;
// Two standard errors of the recall of so many queries.
constexpr size_t kQueries = 150;
constexpr double kNoise = 0.02;

class RecallTest : public testing::Test {
 protected:
  // Few links make a graph of this size hard enough.
  static constexpr CollectionOptions kOptions = {
      .m = 6, .ef_construction = 32, .graph_threshold = 0, .target_recall = 0.9F};

  Rows Hard(size_t count) { return random_.Gaussian(count, kWidth); }
  // Spread over six dimensions alone.
  Rows Easy(size_t count) {
    Rows rows = random_.Gaussian(count, 6);
    for (std::vector<float>& row : rows) row.resize(kWidth, 1);
    return rows;
  }

  void Fill(const Rows& rows, size_t first_id = 0) {
    docs_.Put(MakePoints(rows, first_id, [](size_t i) { return Field("t", i % 10); }));
    docs_.WaitIndexed();
  }

  // After such searches have been calibrated.
  Tally Measure(const Rows& queries, const SearchOptions& options = {}) {
    docs_.Search(queries[0], options);
    docs_.WaitIndexed();
    return docs_.Measure(queries, options);
  }

  // Sends the queries until the audit has seen that many more.
  void Serve(const Rows& queries, uint64_t audits) {
    const Cancellation patience = Patience();
    audits += docs_.info().searches.audited_count;
    while (docs_.info().searches.audited_count < audits) {
      Must(patience.Check());
      Must(docs_.handle().SearchBatch(Flatten(queries), {}));
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  MemoryStore store_;
  // One thread builds the same graph, and so measures the same calibration, in every run.
  TestEngine engine_{store_, {.threads = 1, .audit_cpu_share = 1}};
  CheckedCollection docs_{engine_, {"docs", kWidth, Metric::kL2, kOptions}};
  RandomData random_{1};
};

TEST_F(RecallTest, MeetsEachTargetWithNoMoreWorkThanItNeeds) {
  Fill(Hard(kPoints));
  const Rows queries = Hard(kQueries);
  for (const uint32_t k : {3, 10, 50}) {
    double work = 0;
    for (const float target : {0.7F, 0.9F, 0.98F}) {
      const Tally tally = Measure(queries, {.k = k, .target_recall = target});
      EXPECT_GE(tally.recall, target - kNoise * std::sqrt((1 - target) / 0.1)) << k;
      EXPECT_LE(tally.recall, target + (1 - target) * 0.7) << k;
      EXPECT_GT(tally.distance_count, std::exchange(work, tally.distance_count));
    }
  }
}

TEST_F(RecallTest, TheCollectionsTargetHoldsUnlessTheRequestHasOne) {
  Fill(Hard(kPoints));
  const Rows queries = Hard(20);
  const double work = Measure(queries).distance_count;
  Must(engine_->Update("docs", {.target_recall = 1}));
  EXPECT_EQ(Measure(queries).plans, std::set{Plan::kScan});
  EXPECT_LT(Measure(queries, {.target_recall = 0.9F}).distance_count, 1.5 * work);
}

TEST_F(RecallTest, FollowsTheDataAsItChanges) {
  Fill(Easy(kPoints));
  const Tally easy = Measure(Easy(kQueries));
  EXPECT_GE(easy.recall, 0.9 - kNoise);
  Fill(Hard(kPoints), kPoints);
  docs_.Remove(IdRange(0, kPoints));
  docs_.WaitIndexed();
  // This graph depends on when the sweeps ran, so more queries take the noise out.
  const Tally hard = Measure(Hard(16 * kQueries));
  EXPECT_GE(hard.recall, 0.9 - kNoise);
  EXPECT_GT(hard.distance_count, 3 * easy.distance_count);
}

TEST_F(RecallTest, FollowsARebuildAndThePrefilter) {
  Fill(Hard(kPoints));
  const Rows queries = Hard(kQueries);
  Must(engine_->Update("docs", {.m = 24}));
  docs_.WaitIndexed();
  EXPECT_LE(Measure(queries).recall, 0.97);
  Must(engine_->Update("docs", {.m = 4}));
  docs_.WaitIndexed();
  EXPECT_GE(Measure(queries).recall, 0.9 - kNoise);
  Must(engine_->Update("docs", {.lsh = true}));
  docs_.WaitIndexed();
  EXPECT_GE(Measure(queries).recall, 0.9 - kNoise);
}

TEST_F(RecallTest, TheAuditFollowsQueriesUnlikeTheStoredPoints) {
  // Nearly all points are easy, and the queries go to the others.
  Fill(Easy(3 * kPoints));
  Fill(Hard(kPoints / 3), 3 * kPoints);
  const Rows queries = Hard(kQueries);
  EXPECT_FALSE(docs_.info().searches.measured_recall);
  // Calibrated on the stored points, and too soon for an audit.
  EXPECT_LT(Measure(Hard(40)).recall, 0.9 - kNoise);
  Serve(Hard(100), 140);
  EXPECT_FLOAT_EQ(docs_.info().searches.audited_target_recall.value_or(0), 0.9F);
  EXPECT_GE(docs_.Measure(queries).recall, 0.9 - kNoise);

  engine_.Restart(Stop::kClose);
  docs_.WaitIndexed();
  Serve(queries, 1);
  EXPECT_GE(docs_.info().searches.measured_recall, 0.9 - kNoise);
}

TEST_F(RecallTest, NearCopiesDoNotMakeNewQueriesLookEasy) {
  Fill(random_.Around(Hard(kPoints / 20), kPoints, 0.05F));
  EXPECT_GE(Measure(Hard(kQueries)).recall, 0.9 - kNoise);
}

TEST_F(RecallTest, AQueryFurtherOutThanAllThatWereMeasuredGetsMoreEffortAtOnce) {
  Fill(Easy(kPoints));
  const double usual = Measure(Easy(20)).distance_count;
  const Tally far = docs_.Measure(Hard(20));
  EXPECT_GT(far.distance_count, 3 * usual);
  EXPECT_GE(far.recall, 0.9);
}

TEST_F(RecallTest, ARestartMeasuresAgainOnlyIfTheCalibrationIsDamaged) {
  Fill(Hard(kPoints));
  const Rows queries = Hard(kQueries);
  Measure({queries[0]}, {.k = 50});
  for (const bool damaged : {false, true}) {
    engine_.Shut(Stop::kClose);
    if (damaged) store_.DamageCache(store_.ShardOf("docs"), Cache::kCalibration);
    const uint64_t writes = store_.count(Call::kWriteCache);
    engine_.Start(store_);
    docs_.WaitIndexed();
    EXPECT_NEAR(Measure(queries, {.k = 50}).recall, 0.91, kNoise);
    EXPECT_EQ(store_.count(Call::kWriteCache) > writes, damaged);
  }
}

TEST_F(RecallTest, FilteredWalksAreCalibratedApart) {
  // Only in a larger collection is a filtered walk cheaper than a scan.
  const auto narrow = [&](size_t count) { return random_.Gaussian(count, 6); };
  CheckedCollection large(engine_, {"large", 6, Metric::kL2, {.m = 4, .ef_construction = 8}});
  large.Put(MakePoints(narrow(30'000), 0, [](size_t i) { return Field("t", i % 10); }));
  large.WaitIndexed();
  const Rows queries = narrow(60);
  const SearchOptions options = {.filter = R"({"t":{"$lt":7}})", .target_recall = 0.8F};
  large.Search(queries[0], options);
  large.WaitIndexed();
  const Tally tally = large.Measure(queries, options);
  EXPECT_TRUE(tally.plans.contains(Plan::kFilteredWalk));
  EXPECT_GE(tally.recall, 0.8 - 2 * kNoise);
  EXPECT_LT(tally.distance_count,
            large.Measure(queries, {.filter = options.filter, .ef = 10}).distance_count);
}

TEST_F(RecallTest, SmallCollectionsAreAuditedAndNeverCalibrated) {
  Must(engine_->Update("docs", {.graph_threshold = 10'000}));
  Fill(Hard(kPoints));
  Must(docs_.handle().SearchById("7", {}));
  Serve(Hard(10), 10);
  EXPECT_GT(docs_.info().searches.measured_recall, 0.99);
  engine_.Shut(Stop::kClose);
  EXPECT_EQ(store_.count(Call::kWriteCache), 0);
}

}  // namespace
}  // namespace sixhop::test
