// Routes and efforts that only a larger collection calls for.
#include <string>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

class ScaleTest : public testing::Test {
 protected:
  CheckedCollection Load(const std::vector<Point>& points) {
    CheckedCollection collection(engine_,
                                 {"large", static_cast<uint32_t>(points[0].vector.size())});
    collection.Put(points);
    collection.WaitIndexed();
    return collection;
  }

  MemoryStore store_;
  TestEngine engine_{store_, RepeatableOptions()};
  RandomData random_{1};
};

TEST_F(ScaleTest, DefaultEffortGrowsWithTheHardnessOfTheData) {
  const auto collection = Load(MakePoints(random_.Gaussian(60'000, 32)));
  // At k = 1 a query says little: it has its hit or not.
  const Rows queries = random_.Gaussian(1000, 32);
  for (const uint32_t k : {1, 10}) {
    EXPECT_TRUE(MeetsTarget(MeasureCalibrated(collection, queries, {.k = k}))) << k;
  }
}

TEST_F(ScaleTest, GroupsOfNearCopiesThatAreLinkedAsTheyCome) {
  CheckedCollection collection(engine_, {"groups", 32, Metric::kCosine, {.graph_threshold = 0}});
  for (size_t first = 0; first < 20'000; first += 200) {
    collection.Put(MakePoints(random_.Around(random_.Gaussian(10, 32), 200, 0.05), first));
    collection.WaitIndexed();
  }
  EXPECT_TRUE(MeetsTarget(MeasureCalibrated(collection, random_.Gaussian(500, 32))));
}

TEST_F(ScaleTest, SelectiveFiltersAreWalkedAndFindCopies) {
  constexpr size_t kCount = 100'000;
  Rows rows = random_.Gaussian(kCount, 6);
  // The last matches are copies of points that do not match.
  for (size_t i = kCount - 1000; i < kCount; i += 10) rows[i] = rows[i / 2 + 1];
  const auto collection = Load(MakePoints(rows, 0, [&](size_t i) {
    return R"({"t":)" + std::to_string(i % 10) + R"(,"x":)" + std::to_string(rows[i][0]) + "}";
  }));
  Rows queries = random_.Gaussian(40, 6);
  for (size_t i = kCount - 100; i < kCount; i += 10) queries.push_back(rows[i]);
  Must(collection.handle().Count(R"({"t":0,"x":0})"));
  collection.WaitIndexed();

  // Many hits are gleaned, and few are reached over bridges.
  for (const uint32_t k : {10, 50}) {
    SCOPED_TRACE(testing::Message() << "k " << k);
    const Tally random = MeasureCalibrated(collection, queries, {.k = k, .filter = R"({"t":0})"});
    EXPECT_TRUE(MeetsTarget(random));
    EXPECT_EQ(random.missed_nearest, 0);
    EXPECT_TRUE(random.plans.contains(Plan::kFilteredWalk));
    EXPECT_LT(random.distance_count, kCount / 10 / 4);

    // As many points pass, so the same calibration holds.
    const Tally following = collection.Measure(queries, {.k = k, .filter = R"({"x":{"$gt":1.3}})"});
    EXPECT_TRUE(MeetsTarget(following));
    EXPECT_TRUE(following.plans.contains(Plan::kWalkThenScan));
  }
}

}  // namespace
}  // namespace sixhop::test
