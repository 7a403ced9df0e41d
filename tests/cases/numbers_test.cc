// The edges of float32.
#include <limits>
#include <string>
#include <vector>

#include "tests/cases/case_test.h"
#include "tests/support/brute_force.h"

namespace sixhop::test {
namespace {

using Limits = std::numeric_limits<float>;

TEST_P(Case, NonFiniteComponentIsRefusedByEveryPath) {
  for (const Metric metric : kMetrics) {
    auto collection = Load(MakePoints(random_.Gaussian(100, 33)), metric);
    const uint64_t commits = store_.count(MemoryStore::Call::kCommit);
    for (const float bad : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
      Rows rows = random_.Gaussian(100, 33);
      rows[57].back() = bad;
      const std::vector<Point> points = MakePoints(rows);
      for (const UpsertMode mode : {UpsertMode::kUpsert, UpsertMode::kInsertOnly,
                                    UpsertMode::kSkipExisting, UpsertMode::kUpdateOnly}) {
        EXPECT_TRUE(Fails(collection.Write({UpsertOf(points, mode)}), kInvalid, {"row 57"}));
      }
      EXPECT_TRUE(Fails(collection.Write({Delete{{.all = true}}, UpsertOf(points)}), kInvalid,
                        {"operation 1", "row 57"}));
      EXPECT_TRUE(Fails(collection.handle().Search(rows[57], {}), kInvalid, {"[32]"}));
      EXPECT_TRUE(Fails(collection.handle().SearchBatch(Flatten(rows), {}), kInvalid, {"row 57"}));
    }
    EXPECT_EQ(store_.count(MemoryStore::Call::kCommit), commits);
    collection.Verify();
  }
}

TEST_P(Case, HugeVectorsAreOrderedOrRefusedAtTheLimit) {
  for (const Metric metric : kMetrics) {
    for (const float scale : {1e15F, 1e17F}) {
      SCOPED_TRACE(testing::Message() << "scale " << scale);
      const auto collection = Load(MakePoints(random_.Gaussian(100, 16, scale)), metric);
      for (const uint32_t k : {10, 100}) {
        ExpectTargetRecall(collection, random_.Gaussian(50, 16, scale), {.k = k});
      }
    }
    auto collection = Create(16, metric);
    for (const float scale : {1e19F, 1e30F}) {
      const Rows rows = random_.Gaussian(100, 16, scale);
      const std::vector<Point> points = MakePoints(rows);
      EXPECT_TRUE(Fails(collection.Write({UpsertOf(points)}), kInvalid, {"row 0", "1e+18"}));
      EXPECT_TRUE(Fails(collection.handle().Search(rows[0], {}), kInvalid, {"1e+18"}));
    }
  }
}

TEST_P(Case, OppositeVectorsAtTheLimitHaveAFiniteDistance) {
  for (const Metric metric : kMetrics) {
    // Most lie at one end, so that the other end is twice the limit away from the centre.
    Rows rows = random_.Gaussian(300, 16, 1e15, 2.45e17);
    for (size_t i = 0; i < 20; ++i) rows[i] = Scaled(rows[i], -1);
    const auto collection = Load(MakePoints(rows), metric);
    for (const uint32_t k : {10, 300}) {
      ExpectTargetRecall(collection, {rows.begin(), rows.begin() + 40}, {.k = k});
    }
  }
}

TEST_P(Case, TinyVectorsDoNotUnderflow) {
  for (const auto& [metric, scale] : {std::pair{Metric::kL2, 1e-20F},
                                      {Metric::kL2, 1e-30F},
                                      {Metric::kCosine, 1e-20F},
                                      {Metric::kCosine, 1e-40F},
                                      {Metric::kDot, 1e-15F},
                                      {Metric::kDot, 1e-20F}}) {
    SCOPED_TRACE(testing::Message() << "scale " << scale);
    const auto collection = Load(MakePoints(random_.Gaussian(1000, 16, scale)), metric);
    ExpectTargetRecall(collection, random_.Gaussian(100, 16, scale));
  }
}

TEST_P(Case, QueryHasAnotherScaleThanThePoints) {
  for (const Metric metric : kMetrics) {
    const auto collection = Load(MakePoints(random_.Gaussian(2000, 16)), metric);
    for (const float scale : {1e-20F, 1e3F, 1e15F}) {
      SCOPED_TRACE(testing::Message() << "scale " << scale);
      ExpectTargetRecall(collection, random_.Gaussian(100, 16, scale));
    }
    if (metric != Metric::kCosine) ExpectTargetRecall(collection, random_.Gaussian(1, 16, 0));
  }
}

TEST_P(Case, CosineStaysBetweenZeroAndTwo) {
  for (const size_t dimension : {3, 100, 1536}) {
    const auto all = [&](float x) { return std::vector<float>(dimension, x); };
    const auto collection = Load(MakePoints({all(0.9), all(-0.9)}), Metric::kCosine);
    Settle(collection);
    for (const bool exact : {false, true}) {
      // A checked search rejects a distance outside the range, by however little.
      const SearchResult result = collection.Search(all(-0.7), {.exact = exact});
      EXPECT_NEAR(result.hits[0].distance, 0, 1e-6);
      EXPECT_NEAR(result.hits[1].distance, 2, 1e-6);
    }
  }
}

TEST_P(Case, OffsetDoesNotCancelDistances) {
  const Rows rows = random_.Gaussian(2000, 32);
  const Rows queries = random_.Gaussian(500, 32);
  const auto plain = Load(MakePoints(rows));
  Settle(plain);
  for (const float offset : {1e4F, -1e6F}) {
    const auto shifted = [&](Rows each) {
      for (auto& row : each) {
        for (float& x : row) x += offset;
      }
      return each;
    };
    const auto collection = Load(MakePoints(shifted(rows)));
    ExpectTargetRecall(collection, shifted(queries));
    EXPECT_GE(collection.Measure(shifted(queries)).recall, plain.Measure(queries).recall - 0.01);
    for (const auto& row : shifted(rows)) {
      ASSERT_EQ(Must(collection.handle().Search(row, {})).hits.at(0).distance, 0);
    }
  }
}

TEST_P(Case, VectorsComeBackBitForBit) {
  const std::vector<Point> points =
      MakePoints({{3, 4, 0}, {-0.0F, Limits::denorm_min(), 0.1F}, {1e17F, -1e-30F, Limits::min()}});
  const std::vector<std::string_view> ids = {"0", "1", "2"};
  for (const Metric metric : kMetrics) {
    const auto collection = Load(points, metric);
    for (int life = 0; life < 3; ++life) {
      Settle(collection);
      collection.Verify();
      collection.Search(points[0].vector, {.projection = {.vector = true}});
      const GetResult got = Must(collection.handle().Get(ids, {.vector = true}));
      for (size_t i = 0; i < ids.size(); ++i) EXPECT_TRUE(SameBits(got.points.at(i), points[i]));
      engine_.Restart(life == 0 ? TestEngine::Stop::kAbandon : TestEngine::Stop::kClose);
    }
  }
}

}  // namespace
}  // namespace sixhop::test
