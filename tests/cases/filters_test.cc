// Filtered searches that come back short or wrong.
#include <string>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

TEST_P(Case, FilterIsPartOfTheSearch) {
  const auto collection = Load(
      MakePoints(random_.Gaussian(20'000, 32), 0, [](size_t i) { return Field("t", i % 1000); }));
  const Rows queries = random_.Gaussian(100, 32);
  for (const auto& [filter, hits] :
       {std::pair{R"({"t":7})", 20}, {R"({"t":{"$lt":10}})", 50}, {R"({"t":{"$lt":500}})", 50}}) {
    const SearchOptions search{.k = 50, .filter = filter};
    ExpectTargetRecall(collection, queries, search);
    EXPECT_EQ(collection.Search(queries[0], Routed(search)).hits.size(), hits) << filter;
  }
  EXPECT_TRUE(collection.Search(queries[0], Routed({.filter = R"({"t":1000})"})).hits.empty());
}

TEST_P(Case, BroadConditionsWithFewRowsInCommon) {
  const auto payload = [&](size_t) {
    std::string text = R"({"a":0,"b":0,"c":0})";
    for (const size_t digit : {5, 11, 17}) text[digit] += random_.Below(5);
    return text;
  };
  for (const Metric metric : kMetrics) {
    const size_t count = metric == Metric::kL2 ? 20'000 : 5000;
    const auto collection = Load(MakePoints(random_.Gaussian(count, 32), 0, payload), metric);
    const Rows queries = random_.Gaussian(100, 32);
    for (const char* filter :
         {R"({"a":0,"b":0})", R"({"a":0,"b":0,"c":0})", R"({"$or":[{"a":0},{"b":0,"c":1}]})"}) {
      ExpectTargetRecall(collection, queries, {.filter = filter});
    }
  }
}

TEST_P(Case, MatchesLieInOtherClustersThanTheQuery) {
  const Rows centres = random_.Gaussian(20, 24, 5);
  const auto points = MakePoints(random_.Around(centres, 12'000, 1), 0,
                                 [](size_t i) { return Field("c", i % 20); });
  const Rows queries = random_.Around({centres.begin(), centres.begin() + 4}, 100, 1);
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    const auto collection = Load(points, metric);
    for (const char* filter : {R"({"c":7})", R"({"c":{"$gte":10}})", R"({"c":{"$gte":4}})"}) {
      ExpectTargetRecall(collection, queries, {.filter = filter});
    }
  }
}

TEST_P(Case, FilterFollowsACoordinate) {
  const Rows rows = random_.Gaussian(12'000, 8);
  const auto collection = Load(
      MakePoints(rows, 0, [&](size_t i) { return R"({"x":)" + std::to_string(rows[i][0]) + "}"; }));
  Rows queries = random_.Gaussian(100, 8);
  for (auto& query : queries) query[0] = -2;
  for (const char* filter : {R"({"x":{"$gt":-1}})", R"({"x":{"$gt":0}})", R"({"x":{"$gt":1.5}})"}) {
    ExpectTargetRecall(collection, queries, {.filter = filter});
  }
}

// The walk meets the many matches first, while the true neighbours are a few that it must seek.
TEST_P(Case, FewMatchesAreNearAndManyAreFar) {
  const Rows centres = random_.Gaussian(2, 16, 5);
  const auto collection = Load(MakePoints(random_.Around(centres, 12'000, 1), 0, [](size_t i) {
    return Field("pass", i % 2 == 1 || i % 600 == 0 ? 1 : 0);
  }));
  ExpectTargetRecall(collection, random_.Around({centres[0]}, 100, 1), {.filter = R"({"pass":1})"});
}

TEST_P(Case, MostMatchesHaveNoVector) {
  auto collection =
      Load(MakePoints(random_.Gaussian(2000, 16), 0, [](size_t i) { return Field("t", i % 400); }));
  collection.Put(MakePoints(Rows(5000), 2000, [](size_t) { return Field("t", 7); }));
  ExpectTargetRecall(collection, random_.Gaussian(20, 16), {.filter = R"({"t":7})"});
}

}  // namespace
}  // namespace sixhop::test
