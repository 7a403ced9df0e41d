// Data that short codes describe badly.
#include <cmath>
#include <functional>
#include <vector>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

// Removes the last rows, to serve as queries like the others.
Rows TakeQueries(Rows& rows) {
  Rows queries(rows.end() - kQueries, rows.end());
  rows.resize(rows.size() - kQueries);
  return queries;
}

TEST_P(Case, FewDimensions) {
  for (const size_t dimension : {1, 2, 3, 8, 25}) {
    for (const Metric metric : kMetrics) {
      SCOPED_TRACE(testing::Message() << "dimension " << dimension);
      const size_t count = metric == Metric::kL2 ? 10'000 : 3000;
      ExpectTargetRecall(Load(MakePoints(random_.Gaussian(count, dimension)), metric),
                         random_.Gaussian(kQueries, dimension));
    }
  }
}

TEST_P(Case, SparseDimensions) {
  Rows rows = random_.Gaussian(3000 + kQueries, 256);
  for (auto& row : rows) {
    for (float& x : row) x = random_.Below(5) == 0 ? x : 0;
  }
  const Rows queries = TakeQueries(rows);
  for (const Metric metric : kMetrics) ExpectTargetRecall(Load(MakePoints(rows), metric), queries);
}

TEST_P(Case, DataLiesOffCentre) {
  const std::vector<Point> points = MakePoints(random_.Gaussian(10'000, 128, 0.1, 5));
  const Rows queries = random_.Gaussian(100, 128, 0.1, 5);
  for (const Metric metric : kMetrics) ExpectTargetRecall(Load(points, metric), queries);
}

TEST_P(Case, DataLiesInANarrowCone) {
  for (const float offset : {300.0F, 1e4F}) {
    SCOPED_TRACE(testing::Message() << "offset " << offset);
    ExpectTargetRecall(Load(MakePoints(random_.Gaussian(2000, 32, 1, offset)), Metric::kCosine),
                       random_.Gaussian(kQueries, 32, 1, offset));
  }
}

TEST_P(Case, OneCoordinateDominates) {
  const std::vector<std::function<float(float)>> shapes = {
      [](float x) { return x * 1000; },              // A wide range, like a timestamp.
      [](float x) { return x > 0 ? 500.0F : -500; }  // A flag.
  };
  for (const auto& shape : shapes) {
    Rows rows = random_.Gaussian(3000 + kQueries, 32);
    for (auto& row : rows) row[5] = shape(row[5]);
    const Rows queries = TakeQueries(rows);
    for (const Metric metric : kMetrics) {
      ExpectTargetRecall(Load(MakePoints(rows), metric), queries);
    }
  }
}

TEST_P(Case, TightClustersLieFarFromTheCentre) {
  for (const auto& [clusters, spread] : {std::pair{4, 1000.0F}, {30, 100.0F}}) {
    SCOPED_TRACE(testing::Message() << clusters << " clusters");
    Rows rows = random_.Around(random_.Gaussian(clusters, 24, spread), 4000 + kQueries, 1);
    const Rows queries = TakeQueries(rows);
    for (const Metric metric : kMetrics) {
      ExpectTargetRecall(Load(MakePoints(rows), metric), queries);
    }
  }
}

TEST_P(Case, ComponentsAreZeroOrOne) {
  Rows rows = random_.Gaussian(4000 + kQueries, 20);
  for (auto& row : rows) {
    for (float& x : row) x = x > 0 ? 1 : 0;
    row[0] = 1;
  }
  const Rows queries = TakeQueries(rows);
  for (const Metric metric : kMetrics) ExpectTargetRecall(Load(MakePoints(rows), metric), queries);
}

TEST_P(Case, LengthsSpanManyOrdersOfMagnitude) {
  Rows rows = random_.Gaussian(3000 + kQueries, 16);
  for (auto& row : rows) row = Scaled(row, std::pow(1e6F, random_.Below(5) - 2.0F));
  const Rows queries = TakeQueries(rows);
  for (const Metric metric : kMetrics) ExpectTargetRecall(Load(MakePoints(rows), metric), queries);
}

TEST_P(Case, LaterRowsAreUnlikeTheFirst) {
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    auto collection = Load(MakePoints(random_.Gaussian(2000, 64, 0.01)), metric);
    Settle(collection);
    collection.Put(MakePoints(random_.Gaussian(10'000, 64, 10, 50), 2000));
    ExpectTargetRecall(collection, random_.Gaussian(kQueries, 64, 0.01));
    ExpectTargetRecall(collection, random_.Gaussian(kQueries, 64, 10, 50));
  }
}

TEST_P(Case, DataDriftsInSmallSteps) {
  auto collection = Load(MakePoints(random_.Gaussian(2000, 16)));
  for (size_t step = 1; step <= 30; ++step) {
    Settle(collection);
    collection.Put(MakePoints(random_.Gaussian(100, 16, 1, step * step), 1900 + step * 100));
  }
  for (const float offset : {0, 100, 900}) {
    ExpectTargetRecall(collection, random_.Gaussian(100, 16, 1, offset));
  }
}

}  // namespace
}  // namespace sixhop::test
