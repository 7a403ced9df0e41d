#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/model/limits.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using SearchTest = EngineFixture;

TEST_F(SearchTest, DistancesFollowTheMetric) {
  const auto distance = [&](Metric metric) {
    CheckedCollection collection(engine_, {NameOf(metric), 2, metric});
    collection.Put(MakePoints({{3, 4}}));
    return collection.Search(std::vector<float>{6, 0}).hits.at(0).distance;
  };
  EXPECT_FLOAT_EQ(distance(Metric::kL2), 5);
  EXPECT_FLOAT_EQ(distance(Metric::kCosine), 0.4);
  EXPECT_FLOAT_EQ(distance(Metric::kDot), -18);
}

TEST_F(SearchTest, ExactSearchCutsTiesInOrderOfId) {
  const std::vector<float> vector = Queries(1)[0];
  for (const char* id : {"d", "b", "e", "a", "c"}) docs_.Put({{id, vector}});
  Fill(200);
  EXPECT_EQ(IdsOf(docs_.Search(vector, {.k = 3, .exact = true})), (Ids{"a", "b", "c"}));
  EXPECT_EQ(IdsOf(docs_.Search(vector, {.k = 5})), (Ids{"a", "b", "c", "d", "e"}));
}

TEST_F(SearchTest, ReturnsAllMatchesWhenKExceedsThem) {
  Fill(300);
  docs_.Put({{"bare", {}, Field("t", 1)}});
  const std::vector<float> query = Queries(1)[0];
  EXPECT_EQ(docs_.Search(query, {.k = kMaxK}).hits.size(), 300);
  EXPECT_EQ(docs_.Search(query, {.k = 100, .ef = 1}).hits.size(), 100);
  EXPECT_EQ(docs_.Search(query, {.k = 100, .filter = R"({"t":1})", .ef = 1}).hits.size(), 30);
}

TEST_F(SearchTest, MaxDistanceIsInclusiveAndSaysWhenKCutIt) {
  Rows line(300, std::vector<float>(kDimension));
  for (size_t i = 0; i < line.size(); ++i) line[i][0] = i;
  docs_.Put(MakePoints(line));
  docs_.WaitIndexed();
  for (const bool exact : {false, true}) {
    SCOPED_TRACE(exact ? "exact" : "walk");
    const auto search = [&](uint32_t k, std::optional<float> max_distance) {
      const SearchResult result =
          docs_.Search(line[0], {.k = k, .max_distance = max_distance, .exact = exact});
      return std::pair<int, bool>(result.hits.size(), result.truncated);
    };
    EXPECT_EQ(search(10, 4), std::pair(5, false));
    EXPECT_EQ(search(5, 4), std::pair(5, false));
    EXPECT_EQ(search(4, 4), std::pair(4, true));
    EXPECT_EQ(search(10, 0), std::pair(1, false));
    EXPECT_EQ(search(10, -1), std::pair(0, false));
    EXPECT_EQ(search(10, std::numeric_limits<float>::infinity()), std::pair(10, true));
    EXPECT_EQ(search(10, std::nullopt), std::pair(10, false));
  }
}

TEST_F(SearchTest, ByIdLeavesOnlyThatPointOut) {
  Fill(200);
  docs_.Put({{"twin", docs_.reference().Find("7")->vector}, {"bare"}});
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(docs_.SearchById("7").hits.at(0).point.id, "twin");
    EXPECT_EQ(docs_.SearchById("twin", {.exact = true}).hits.at(0).point.id, "7");
    EXPECT_EQ(docs_.SearchById("7", {.k = 1000}).hits.size(), 200);
    EXPECT_EQ(docs_.SearchById("7", {.k = 50, .filter = R"({"t":7})"}).hits.size(), 19);
    EXPECT_EQ(docs_.SearchById("7", {.k = 5, .filter = R"({"t":8})"}).hits.size(), 5);
    EXPECT_FALSE(docs_.SearchById("7", {.k = 1, .max_distance = 0}).truncated);
    docs_.WaitIndexed();
  }
  EXPECT_TRUE(Fails(docs_.handle().SearchById("missing", {}), kNotFound, {"missing"}));
  EXPECT_TRUE(Fails(docs_.handle().SearchById("bare", {}), absl::StatusCode::kFailedPrecondition,
                    {"bare", "vector"}));
}

TEST_F(SearchTest, BatchAnswersAsSingleSearchesDo) {
  Fill(500);
  const Rows queries = Queries(100);
  for (const SearchOptions& options :
       {SearchOptions{}, {.k = 3, .filter = R"({"t":2})", .exact = true, .projection = {true}}}) {
    const std::vector<SearchResult> results = docs_.SearchBatch(queries, options);
    for (size_t i = 0; i < queries.size(); ++i) {
      ASSERT_EQ(IdsOf(results[i]), IdsOf(Must(docs_.handle().Search(queries[i], options))));
    }
  }
  EXPECT_TRUE(docs_.SearchBatch({}).empty());
}

TEST_F(SearchTest, ReplyOverTheByteLimitIsRefused) {
  Fill(50, 10);
  constexpr size_t kBytes = 10 * (2 + 7 + kReplyBytesPerPoint);
  const Rows queries = Queries(2);
  const Collection docs = docs_.handle();
  Must(docs.Search(queries[0], {.projection = {.max_bytes = kBytes}}));
  EXPECT_TRUE(
      Fails(docs.Search(queries[0], {.projection = {.max_bytes = kBytes - 1}}), kExhausted));
  EXPECT_TRUE(Fails(docs.SearchBatch(Flatten(queries), {.projection = {.max_bytes = kBytes + 100}}),
                    kExhausted));
}

TEST_F(SearchTest, BadRequestsAreRefused) {
  Fill(5);
  const Collection docs = docs_.handle();
  const std::vector<float> query = Queries(1)[0];
  for (const auto& [options, word] : std::vector<std::pair<SearchOptions, const char*>>{
           {{.k = 0}, "k is 0"},
           {{.k = kMaxK + 1}, "k is 10001"},
           {{.ef = 0}, "ef is 0"},
           {{.ef = 5, .exact = true}, "exact"},
           {{.max_distance = std::nanf("")}, "max_distance"},
           {{.filter = "[]"}, "filter"}}) {
    EXPECT_TRUE(Fails(docs.Search(query, options), kInvalid, {word}));
    EXPECT_TRUE(Fails(docs.SearchById("1", options), kInvalid, {word}));
    EXPECT_TRUE(Fails(docs.SearchBatch(query, options), kInvalid, {word}));
  }
  EXPECT_TRUE(Fails(docs.Search({}, {}), kInvalid, {"dimension"}));
  EXPECT_TRUE(Fails(docs.Search(Flatten(Queries(2)), {}), kInvalid, {"16", "dimension"}));
  EXPECT_TRUE(Fails(docs.SearchBatch(std::vector<float>(9, 1), {}), kInvalid, {"dimension"}));
  EXPECT_TRUE(Fails(docs.SearchBatch(Flatten(Queries(101)), {.k = kMaxK}), kInvalid, {"hits"}));
}

TEST_F(SearchTest, DiagnosticsNameThePlanAndCountItsWork) {
  Fill(3000);
  const std::vector<float> query = Queries(1)[0];
  const auto diagnose = [&](SearchOptions options) {
    options.diagnostics = true;
    return docs_.Search(query, options).diagnostics;
  };

  const Diagnostics exact = diagnose({.filter = R"({"t":1})", .exact = true});
  EXPECT_EQ(exact.plan, Plan::kExact);
  EXPECT_EQ(exact.exact_distance_count, 300);
  EXPECT_EQ(exact.code_distance_count, 0);
  EXPECT_EQ(exact.match_count, 300);
  EXPECT_EQ(exact.vector_count, 3000);

  const Diagnostics walk = diagnose({});
  EXPECT_EQ(walk.plan, Plan::kWalk);
  EXPECT_EQ(walk.match_count, 3000);
  EXPECT_GE(walk.exact_distance_count, 10);
  EXPECT_LT(walk.distance_count(), 1500);
  ASSERT_GE(walk.hops.size(), 2);
  EXPECT_GE(walk.hops[0], 10);
  EXPECT_GT(walk.seconds, 0);
  EXPECT_GT(diagnose({.ef = 200}).distance_count(), diagnose({.ef = 10}).distance_count());

  EXPECT_EQ(diagnose({.filter = R"({"t":{"$lt":5}})", .ef = 50}).plan, Plan::kFilteredWalk);
  const Diagnostics few = diagnose({.filter = R"({"t":1,"$id":{"$prefix":"10"}})"});
  EXPECT_TRUE(few.plan == Plan::kScan || few.plan == Plan::kExact);
  EXPECT_LE(few.distance_count(), 2 * few.match_count);
}

TEST_F(SearchTest, SmallCollectionIsScannedWithoutAGraph) {
  CheckedCollection small(engine_, {"small", 64});
  small.Put(MakePoints(random_.Gaussian(2000, 64)));
  small.WaitIndexed();
  EXPECT_EQ(small.info().pending_count, 0);
  EXPECT_EQ(small.info().link_distance_count, 0);
  const Rows queries = random_.Gaussian(20, 64);
  const Tally tally = small.Measure(queries);
  EXPECT_GE(tally.recall, 0.99);
  EXPECT_EQ(tally.plans, std::set{Plan::kScan});
  EXPECT_GE(small.Measure(queries, {.ef = 10}).recall, 0.99);
}

TEST_F(SearchTest, AQuickSearchRefusesWhatMightTakeLong) {
  CheckedCollection small(engine_, {"small", 64});
  small.Put(MakePoints(random_.Gaussian(300, 64)));
  small.WaitIndexed();  // It also refuses to wait for a lock that upkeep holds.
  const auto quickly = [&](const SearchOptions& options) {
    return small.handle().SearchById("0", options, {}, Pace::kQuick);
  };
  EXPECT_EQ(Must(quickly({})).hits.size(), 10);
  EXPECT_TRUE(Fails(quickly({.k = 0}), kInvalid));
  EXPECT_TRUE(Fails(quickly({.k = 1'000}), absl::StatusCode::kAborted));

  // Until its field has an index, a filter reads every payload.
  const SearchOptions filtered = {.filter = R"({"new": 1})"};
  EXPECT_TRUE(Fails(quickly(filtered), absl::StatusCode::kAborted));
  Must(small.handle().SearchById("0", filtered));
  small.WaitIndexed();
  EXPECT_TRUE(Eventually([&] { return quickly(filtered).ok(); }));
}

}  // namespace
}  // namespace sixhop::test
