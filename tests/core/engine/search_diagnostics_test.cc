// What a search says of its own hardness, and what a collection keeps of that.
#include <gtest/gtest.h>

#include <cmath>

#include "core/engine/shard.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using SearchDiagnosticsTest = EngineFixture;

double DistanceOf(Metric metric, const std::vector<float>& a, const std::vector<float>& b) {
  double aa = 0, ab = 0, bb = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    aa += double{a[i]} * a[i];
    ab += double{a[i]} * b[i];
    bb += double{b[i]} * b[i];
  }
  return metric == Metric::kL2 ? std::sqrt(aa + bb - 2 * ab) : 1 - ab / std::sqrt(aa * bb);
}

// Over every `step`-th row.
double MeanDistance(Metric metric, const std::vector<float>& query, const Rows& rows, size_t step) {
  double sum = 0;
  for (size_t i = 0; i < rows.size(); i += step) sum += DistanceOf(metric, query, rows[i]);
  return sum * step / rows.size();
}

TEST_F(SearchDiagnosticsTest, ContrastIsSampledOverTheMatchesOrExact) {
  // Ten tight clusters of different lengths. The filter passes one of them.
  Rows centres = Queries(10);
  for (size_t i = 0; i < centres.size(); ++i) centres[i] = Scaled(centres[i], 5 + i);
  const Rows rows = random_.Around(centres, 2'000, 0.1F);
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    CheckedCollection docs(engine_, {NameOf(metric), kDimension, metric});
    docs.Put(MakePoints(rows, 0, [](size_t i) { return Field("t", i % 10); }));
    for (const size_t step : {1, 10}) {
      const std::string filter = step == 1 ? "" : Field("t", 0);
      // The first search asks for the maintained sample, which the later ones use.
      for (const std::vector<float>& query : random_.Around(centres, 20, 0.1F)) {
        const double mean = MeanDistance(metric, query, rows, step);
        for (const bool exact : {false, true}) {
          const SearchResult result =
              docs.Search(query, {.filter = filter, .exact = exact, .diagnostics = true});
          EXPECT_NEAR(
              result.diagnostics.relative_contrast.value_or(0) * result.hits.back().distance / mean,
              1, exact ? 1e-5 : 0.04);
        }
        docs.WaitIndexed();
      }
    }
  }
}

TEST_F(SearchDiagnosticsTest, AFilterInSteadyUseKeepsMomentsUntilItsMatchesChange) {
  Rows rows = Queries(1'000);
  for (size_t i = 1; i < rows.size(); i += 2) rows[i] = Scaled(rows[i], 1.1F);
  CheckedCollection docs(engine_, {"steady", kDimension});
  docs.Put(MakePoints(rows, 0, [](size_t i) { return Field("t", i % 2); }));
  const std::string filter = Field("t", 0);
  const SearchOptions options = {.filter = filter, .diagnostics = true};
  const Collection collection = docs.handle();
  const auto has_moments = [&] {
    Shard& shard = collection.shard();
    return shard.monitor().moments.Find(*shard.memory().view(), filter, 500) != nullptr;
  };
  const std::vector<float> query = Queries(1)[0];
  docs.Search(query, options);
  docs.WaitIndexed();
  EXPECT_FALSE(has_moments());
  for (size_t i = 0; i < MomentsCache::kSearchesPerFilterSample; ++i) {
    Must(collection.Search(query, options));
  }
  for (const Cancellation patience = Patience(); !has_moments(); docs.WaitIndexed()) {
    Must(patience.Check());
  }
  const SearchResult result = docs.Search(query, options);
  EXPECT_NEAR(result.diagnostics.relative_contrast.value_or(0) * result.hits.back().distance /
                  MeanDistance(Metric::kL2, query, rows, 2),
              1, 0.01);

  rows.resize(100);
  docs.Put(MakePoints(rows, 0, [](size_t i) { return Field("t", 1 - i % 2); }));
  EXPECT_FALSE(has_moments());
}

TEST_F(SearchDiagnosticsTest, IntrinsicDimensionIsThatOfTheData) {
  Rows rows = random_.Gaussian(900, 3);
  for (std::vector<float>& row : rows) row.resize(kDimension);
  docs_.Put(MakePoints(rows));
  double sum = 0;
  for (const std::string& id : IdRange(0, 30)) {
    const SearchResult result = docs_.SearchById(id, {.k = 30, .diagnostics = true});
    sum += result.diagnostics.local_intrinsic_dimension.value_or(0);
  }
  EXPECT_NEAR(sum / 30, 3, 0.6);
}

TEST_F(SearchDiagnosticsTest, MeasuresAreAbsentWhereUndefinedOrNotAskedFor) {
  const auto has_any = [](const SearchResult& result) {
    return result.diagnostics.relative_contrast || result.diagnostics.local_intrinsic_dimension;
  };
  const std::vector<Point> points = Points(50);
  const std::vector<float>& query = points[0].vector;
  EXPECT_FALSE(has_any(docs_.Search(query, {.diagnostics = true})));
  docs_.Put(points);
  EXPECT_TRUE(has_any(docs_.Search(query, {.diagnostics = true})));
  EXPECT_FALSE(has_any(docs_.Search(query)));
  EXPECT_FALSE(has_any(docs_.Search(query, {.k = 1, .diagnostics = true})));
  EXPECT_FALSE(has_any(docs_.Search(query, {.filter = R"({"t":99})", .diagnostics = true})));
  CheckedCollection dot(engine_, {"dot", kDimension, Metric::kDot});
  dot.Put(points);
  EXPECT_FALSE(has_any(dot.Search(query, {.diagnostics = true})));
}

TEST_F(SearchDiagnosticsTest, TheCollectionCountsPlansDistancesAndContrasts) {
  Fill(150);
  const Rows queries = Queries(5);
  double contrast = 0;
  for (const SearchResult& result :
       docs_.SearchBatch(queries, {.exact = true, .diagnostics = true})) {
    contrast += result.diagnostics.relative_contrast.value_or(0);
  }
  const SearchResult walk = docs_.Search(queries[0], {.k = 1, .ef = 1});
  const SearchStatistics searches = docs_.info().searches;
  EXPECT_EQ(searches.plan_counts, (std::array<uint64_t, kPlanCount>{5, 0, 1, 0, 0}));
  EXPECT_EQ(searches.distance_counts.sum, 5 * 150 + walk.diagnostics.distance_count());
  EXPECT_EQ(searches.distance_counts.count(), 6);
  ASSERT_EQ(searches.distance_counts.upper_bounds[1], 200);
  EXPECT_GE(searches.distance_counts.counts[1], 5);
  EXPECT_EQ(searches.relative_contrast.count(), 5);
  EXPECT_NEAR(searches.relative_contrast.sum, contrast, 1e-9);
  EXPECT_EQ(searches.audited_count, 0);
}

TEST_F(SearchDiagnosticsTest, RefusesATargetOutOfRangeOrBesideAnotherEffort) {
  const auto search = [&](const SearchOptions& options) {
    return docs_.handle().Search(Queries(1)[0], options);
  };
  for (const float target : {0.0F, -1.0F, 1.01F, 98.0F, std::nanf("")}) {
    EXPECT_TRUE(Fails(search({.target_recall = target}), kInvalid, {"target_recall", "0.98"}));
    EXPECT_TRUE(
        Fails(engine_->Update("docs", {.target_recall = target}), kInvalid, {"target_recall"}));
  }
  EXPECT_TRUE(Fails(search({.ef = 9, .target_recall = 0.9F}), kInvalid, {"target_recall", "ef"}));
  EXPECT_TRUE(Fails(search({.exact = true, .target_recall = 0.9F}), kInvalid, {"exact"}));
}

}  // namespace
}  // namespace sixhop::test
