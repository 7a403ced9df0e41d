// Equal and nearly equal vectors.
#include <string>
#include <vector>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

std::string Numbered(size_t i) { return Field("i", i); }

TEST_P(Case, CopiesAreNoTrap) {
  const Rows v = random_.Gaussian(1, 32);
  const std::vector<Point> others = MakePoints(random_.Gaussian(5000, 32), 1000);
  const Rows queries = random_.Gaussian(500, 32);
  const auto plain = Load(others);
  Settle(plain);
  auto collection = Load(MakePoints(Rows(1000, v[0]), 0, Numbered));
  Settle(collection);
  collection.Put(others);
  ExpectTargetRecall(collection, queries);

  const SearchOptions fixed = {.ef = 100};
  EXPECT_GE(collection.Measure(queries, fixed).recall, plain.Measure(queries, fixed).recall - 0.01);
  EXPECT_EQ(collection.Measure(v, {.k = 1000}).recall, 1);
  ExpectTargetRecall(collection, random_.Around(v, 50, 0.5), {.k = 1100});
  for (size_t i = 0; i < 1000; ++i) {
    const std::string filter = Numbered(i);
    const SearchResult found = Must(collection.handle().Search(v[0], Routed({.filter = filter})));
    ASSERT_EQ(IdsOf(found), IdRange(i, i + 1));
  }
}

TEST_P(Case, CopiesOutliveTheFirstOfThem) {
  const Rows v = random_.Gaussian(1, 16);
  auto collection = Load(MakePoints(random_.Gaussian(2000, 16), 1000));
  for (size_t first = 0; first < 200; first += 20) {
    collection.Put(MakePoints(Rows(20, v[0]), first));
    Settle(collection);
  }
  for (uint32_t left = 200; left > 1; left /= 2) {
    collection.Remove(IdRange(200 - left, 200 - left / 2));
    EXPECT_EQ(collection.Measure(v, {.k = left / 2}).recall, 1) << left / 2 << " left, at once";
    Settle(collection);
    engine_.Restart(TestEngine::Stop::kClose);
    Settle(collection);
    EXPECT_EQ(collection.Measure(v, {.k = left / 2}).recall, 1) << left / 2 << " left";
  }
}

TEST_P(Case, EveryPointIsTheSame) {
  for (const Metric metric : kMetrics) {
    const auto collection = Load(MakePoints(Rows(3000, random_.Gaussian(1, 8)[0])), metric);
    for (const uint32_t k : {10, 3000}) {
      ExpectTargetRecall(collection, random_.Gaussian(3, 8), {.k = k});
    }
  }
}

// Vectors that differ in their bits, while the metric cannot tell them apart.
TEST_P(Case, CopiesInDisguiseAreNoTrap) {
  const std::vector<float> v = random_.Gaussian(1, 32)[0];
  Rows scaled;
  Rows signed_zeros;
  for (size_t i = 0; i < 1000; ++i) {
    scaled.push_back(Scaled(v, 0.37F * (i + 1)));
    signed_zeros.push_back(random_.Gaussian(1, 32)[0]);
    signed_zeros.back() = Scaled(signed_zeros.back(), 0);
  }
  for (const auto& [metric, copies] : {std::pair{Metric::kCosine, scaled},
                                       {Metric::kL2, signed_zeros},
                                       {Metric::kDot, signed_zeros},
                                       {Metric::kL2, random_.Around({v}, 1000, 1e-6)}}) {
    auto collection = Load(MakePoints(copies), metric);
    Settle(collection);
    collection.Put(MakePoints(random_.Gaussian(3000, 32), 1000));
    ExpectTargetRecall(collection, random_.Gaussian(kQueries, 32));
    ExpectTargetRecall(collection, {copies[0], copies[999]}, {.k = 1000});
  }
}

TEST_P(Case, CopiesDoNotSlowTheBuild) {
  const auto plain = Load(MakePoints(random_.Gaussian(20'000, 32)));
  Settle(plain);
  ASSERT_GT(plain.info().link_distance_count, 0);
  const Rows distinct = random_.Gaussian(16, 32);
  for (const float noise : {0.0F, 1e-6F}) {
    SCOPED_TRACE(testing::Message() << "noise " << noise);
    const auto collection = Load(MakePoints(random_.Around(distinct, 20'000, noise)));
    Settle(collection);
    EXPECT_LE(collection.info().link_distance_count, 3 * plain.info().link_distance_count);
    for (size_t group = 0; group < distinct.size(); ++group) {
      for (const std::string& id : IdsOf(collection.Search(distinct[group]))) {
        ASSERT_EQ(std::stoul(id) % distinct.size(), group);
      }
    }
  }
}

}  // namespace
}  // namespace sixhop::test
