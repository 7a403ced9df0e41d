// Graphs that deletes and replacements wear down.
#include <algorithm>
#include <vector>

#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

TEST_P(Case, DeletedNeighboursDoNotCrowdOutLiveOnes) {
  for (const Metric metric : kMetrics) {
    for (const uint32_t deleted : {1000, 4990}) {
      auto collection = Load(MakePoints(random_.Gaussian(5000, 16)), metric);
      Settle(collection);
      const Rows query = random_.Gaussian(1, 16);
      collection.Remove(IdsOf(collection.Search(query[0], {.k = deleted, .exact = true})));
      EXPECT_EQ(collection.Search(query[0]).hits.size(), 10);
      EXPECT_EQ(collection.Search(query[0], {.ef = 10}).hits.size(), 10);
      ExpectTargetRecall(collection, random_.Around(query, 50, 0.1));
    }
  }
}

TEST_P(Case, EntryPointIsDeletedAndAddedAgain) {
  const std::vector<Point> points = MakePoints({{10}, {20}, {30}, {40}});
  auto collection = Load(points);
  // Every checked search returns all the live points.
  const auto search = [&] {
    collection.Search(points[0].vector);
    Settle(collection);
    collection.Measure({{10}, {25}, {40}});
  };
  std::vector<size_t> out = {0, 1, 2, 3};
  do {
    for (const size_t i : out) {
      collection.Remove({points[i].id});
      search();
      collection.Put({points[i]});
      search();
    }
    std::vector<size_t> in = {0, 1, 2, 3};
    do {
      for (const size_t i : out) {
        collection.Remove({points[i].id});
        search();
      }
      for (const size_t i : in) {
        collection.Put({points[i]});
        search();
      }
    } while (std::ranges::next_permutation(in).found);
  } while (std::ranges::next_permutation(out).found);
}

TEST_P(Case, EmptiedCollectionKeepsNoTombstones) {
  struct Cost {
    double search_distances;
    double link_distances;
    double memory_bytes;
  };
  auto collection = Create(16);
  std::vector<Cost> rounds;
  for (size_t round = 0; round < 100; ++round) {
    const uint64_t linked = collection.info().link_distance_count;
    const Rows rows = random_.Gaussian(500, 16);
    const std::vector<Point> points = MakePoints(rows, round * 500);
    collection.Put(points);
    Settle(collection);
    const Tally tally = collection.Measure(rows);
    ASSERT_EQ(tally.missed_nearest, 0) << "round " << round;
    const CollectionInfo info = collection.info();
    rounds.push_back({tally.distance_count, static_cast<double>(info.link_distance_count - linked),
                      static_cast<double>(info.memory_bytes)});
    collection.Remove(IdsOf(points));
    // Some rounds find the deleted points cleared away, and others still there.
    if (round % 2 == 0) Settle(collection);
  }
  EXPECT_LE(rounds[99].search_distances, 1.2 * rounds[1].search_distances);
  EXPECT_LE(rounds[99].link_distances, 1.2 * rounds[1].link_distances);
  EXPECT_LE(rounds[99].memory_bytes, 2 * rounds[1].memory_bytes);
}

// Compares a worn collection with a fresh one of the same points.
void ExpectNoDecay(CheckedCollection& worn, CheckedCollection fresh, const Rows& queries) {
  std::vector<Point> points;
  for (const Point* point : worn.reference().Select()) points.push_back(*point);
  fresh.Put(points);
  fresh.WaitIndexed();
  const SearchOptions fixed{.ef = 48};
  EXPECT_GE(worn.Measure(queries, fixed).recall, fresh.Measure(queries, fixed).recall - 0.01);
}

TEST_P(Case, RandomChurnDoesNotWearRecallDown) {
  auto collection = Load(MakePoints(random_.Gaussian(10'000, 32)));
  Settle(collection);
  for (int round = 0; round < 200; ++round) {
    const std::vector<size_t> order = random_.Permutation(10'000);
    std::vector<Point> points = MakePoints(random_.Gaussian(100, 32));
    for (size_t i = 0; i < points.size(); ++i) points[i].id = std::to_string(order[i]);
    collection.Put(points);
    collection.WaitIndexed();
  }
  // Two graphs miss different neighbours, so a hundredth between them takes this many to tell.
  ExpectNoDecay(collection, Create(32), random_.Gaussian(4000, 32));
  ExpectTargetRecall(collection, random_.Gaussian(500, 32));
}

// The oldest points are a whole cluster, and the new ones form a cluster somewhere else.
TEST_P(Case, ChurnClusterByClusterDoesNotWearRecallDown) {
  constexpr size_t kLive = 20;
  constexpr size_t kSize = 150;
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    const Rows centres = random_.Gaussian(3 * kLive + 7, 24, 3);
    auto collection = Create(24, metric);
    for (size_t c = 0; c < centres.size(); ++c) {
      if (c >= kLive) collection.Remove(IdRange((c - kLive) * kSize, (c - kLive + 1) * kSize));
      collection.Put(MakePoints(random_.Around({centres[c]}, kSize, 1), c * kSize));
      collection.WaitIndexed();
    }
    const Rows queries = random_.Around({centres.end() - kLive, centres.end()}, 500, 1);
    ExpectNoDecay(collection, Create(24, metric), queries);
    ExpectTargetRecall(collection, queries);
  }
}

TEST_P(Case, DeletingTheMiddleOfALineLeavesBothEndsReachable) {
  Rows rows = random_.Gaussian(4000, 4, 0.01);
  for (size_t i = 0; i < rows.size(); ++i) rows[i][0] = i;
  auto collection = Load(MakePoints(rows));
  Settle(collection);
  collection.Remove(IdRange(1500, 2500));
  Rows queries;
  for (size_t i = 0; i < rows.size(); i += 20) queries.push_back(rows[i]);
  ExpectTargetRecall(collection, queries);
}

}  // namespace
}  // namespace sixhop::test
