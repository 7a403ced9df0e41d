// Points that a graph leaves out of reach.
#include <cmath>
#include <numeric>
#include <vector>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

TEST_P(Case, OutliersFindThemselves) {
  Rows rows = random_.Gaussian(2000, 128);
  const Rows outliers = random_.Gaussian(20, 128, 50);
  rows.insert(rows.end(), outliers.begin(), outliers.end());
  const auto collection = Load(MakePoints(rows));
  Settle(collection);
  EXPECT_EQ(MeasureCalibrated(collection, rows).missed_nearest, 0);
}

TEST_P(Case, OutliersThatArriveOneByOneFindThemselves) {
  for (const auto& [dimension, scale] : {std::pair{128, 50.0F}, {32, 5.0F}, {8, 1e6F}}) {
    SCOPED_TRACE(testing::Message() << "dimension " << dimension);
    auto collection = Load(MakePoints(random_.Gaussian(2000, dimension)));
    const Rows outliers = random_.Gaussian(20, dimension, scale);
    for (size_t i = 0; i < outliers.size(); ++i) {
      Settle(collection);
      collection.Put(MakePoints({outliers[i]}, 2000 + i * 21));
      collection.Put(MakePoints(random_.Gaussian(20, dimension), 2001 + i * 21));
    }
    ExpectTargetRecall(collection, random_.Gaussian(kQueries, dimension));
    EXPECT_EQ(collection.Measure(outliers).missed_nearest, 0);
  }
}

// Each row points along `offset` + normal noise, and its length is `scale` times log-normal.
Rows UnevenNorms(RandomData& random, size_t count, float offset, float scale) {
  Rows rows = random.Gaussian(count, 64, 1, offset);
  for (auto& row : rows) {
    const float norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F));
    row = Scaled(row, scale * std::exp(random.Normal()) / norm);
  }
  return rows;
}

TEST_P(Case, InnerProductWithUnevenNorms) {
  for (const auto& [count, offset] : {std::pair{10'000, 1.0F}, {3000, 0.0F}}) {
    SCOPED_TRACE(testing::Message() << "offset " << offset);
    auto collection = Load(MakePoints(UnevenNorms(random_, count, offset, 1)), Metric::kDot);
    const Rows queries = UnevenNorms(random_, 100, offset, 1);
    for (const uint32_t k : {10, 800}) ExpectTargetRecall(collection, queries, {.k = k});
    collection.Put(MakePoints(UnevenNorms(random_, 100, offset, 100), count));
    for (const uint32_t k : {10, 800}) ExpectTargetRecall(collection, queries, {.k = k});
    collection.Remove(IdRange(count, count + 100));
    ExpectTargetRecall(collection, queries);
  }
}

// Every product is negative, so the nearest rows are the shortest.
TEST_P(Case, InnerProductWithQueriesThatPointAway) {
  const auto collection = Load(MakePoints(UnevenNorms(random_, 4000, 1, 1)), Metric::kDot);
  ExpectTargetRecall(collection, UnevenNorms(random_, 100, -1, 1));
  ExpectTargetRecall(collection, UnevenNorms(random_, 100, 0, 1));
}

TEST_P(Case, InsertionOrderCutsNoClusterOff) {
  const Rows centres = random_.Gaussian(100, 32, 10);
  std::vector<Point> by_cluster;
  for (const auto& centre : centres) {
    const auto points = MakePoints(random_.Around({centre}, 200, 1), by_cluster.size());
    by_cluster.insert(by_cluster.end(), points.begin(), points.end());
  }
  std::vector<Point> shuffled;
  for (const size_t i : random_.Permutation(by_cluster.size())) shuffled.push_back(by_cluster[i]);
  const Rows queries = random_.Around(centres, 500, 1);

  for (const auto& [points, batch] :
       {std::pair{&by_cluster, 200}, {&shuffled, 200}, {&by_cluster, 20'000}}) {
    SCOPED_TRACE(testing::Message() << (points == &shuffled ? "shuffled" : "by cluster")
                                    << ", in batches of " << batch);
    auto collection = Create(32);
    for (auto first = points->begin(); first != points->end(); first += batch) {
      collection.Put({first, first + batch});
      collection.WaitIndexed();
    }
    ExpectTargetRecall(collection, queries);
    size_t strayed = 0;
    for (size_t i = 0; const SearchResult& result : collection.SearchBatch(queries)) {
      strayed += std::stoul(result.hits[0].point.id) / 200 == i++ % centres.size() ? 0 : 1;
    }
    EXPECT_EQ(strayed, 0) << "queries that ended in another cluster";
  }
}

TEST_P(Case, RowsOfLateSmallClustersFindThemselves) {
  const Rows centres = random_.Gaussian(40, 24, 3);
  auto collection = Load(MakePoints(random_.Around(centres, 10'000, 1)));
  Settle(collection);
  Rows late = random_.Around(centres, 4000, 1);
  const Rows offset = random_.Gaussian(1, 24, 5);
  for (auto& row : late) {
    for (size_t i = 0; i < row.size(); ++i) row[i] += offset[0][i];
  }
  collection.Put(MakePoints(late, 10'000));
  Settle(collection);
  late.resize(1000);
  EXPECT_GE(MeasureCalibrated(collection, late, {.k = 1}).recall, 0.995);
}

TEST_P(Case, GroupsOfNearCopiesInOrderWithTheQueryInNone) {
  Rows rows;
  for (const auto& centre : random_.Gaussian(300, 64)) {
    const Rows group = random_.Around({centre}, 40, 0.01);
    rows.insert(rows.end(), group.begin(), group.end());
  }
  ExpectTargetRecall(Load(MakePoints(rows), Metric::kCosine), random_.Gaussian(kQueries, 64));
}

TEST_P(Case, SmallClustersBesideALargeOneAreFound) {
  const Rows centres = random_.Gaussian(50, 32, 10);
  auto collection = Load(MakePoints(random_.Gaussian(5000, 32)));
  collection.Put(MakePoints(random_.Around(centres, 50 * 12, 0.1), 5000));
  ExpectTargetRecall(collection, random_.Around(centres, kQueries, 0.1));
}

}  // namespace
}  // namespace sixhop::test
