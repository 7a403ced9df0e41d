#include "core/engine/duplicates.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/engine/stored_sketches.h"
#include "tests/core/engine/engine_fixture.h"
#include "tests/support/brute_force.h"

namespace sixhop::test {
namespace {

using Pairs = std::map<std::pair<std::string, std::string>, float>;
using Groups = std::vector<std::pair<Ids, Ids>>;

constexpr JoinRoute kRoutes[] = {JoinRoute::kHash, JoinRoute::kGraph, JoinRoute::kScan};
constexpr CollectionOptions kGraph = {.graph_threshold = 0};
constexpr CollectionOptions kNoGraph = {.graph_threshold = 10'000'000};
constexpr auto kPrecondition = absl::StatusCode::kFailedPrecondition;

struct Joined {
  Pairs pairs;
  Groups groups;
  JoinProgress totals;
  size_t replies = 0;
};

// Also checks that no pair comes twice, and that progress never goes back.
absl::StatusOr<Joined> TryJoin(const JoinSide& side, const JoinOptions& options,
                               const std::optional<JoinSide>& other = std::nullopt) {
  Joined joined;
  bool open = false;
  SIXHOP_RETURN_IF_ERROR(FindDuplicates(side, other, options, [&](const JoinReply& reply) {
    for (const auto& [first, second, distance] : reply.pairs) {
      EXPECT_TRUE(joined.pairs.emplace(std::pair(first, second), distance).second);
    }
    for (const DuplicateGroup& part : reply.groups) {
      if (!std::exchange(open, part.continues)) joined.groups.emplace_back();
      auto& [ids, other_ids] = joined.groups.back();
      ids.insert(ids.end(), part.ids.begin(), part.ids.end());
      other_ids.insert(other_ids.end(), part.other_ids.begin(), part.other_ids.end());
    }
    EXPECT_LT(joined.totals.done, 1);
    EXPECT_GE(reply.progress.done, joined.totals.done);
    joined.totals = reply.progress;
    ++joined.replies;
    return absl::OkStatus();
  }));
  EXPECT_EQ(joined.totals.done, 1);
  EXPECT_EQ(joined.totals.pair_count, joined.pairs.size());
  EXPECT_EQ(joined.totals.group_count, joined.groups.size());
  return joined;
}

// Without `others`, the pairs within `points`.
Pairs TruePairs(Metric metric, float max_distance, const std::vector<Point>& points,
                const std::vector<Point>& others = {}) {
  Pairs pairs;
  for (size_t i = 0; i < points.size(); ++i) {
    for (const Point& other : others.empty() ? std::span(points).first(i) : std::span(others)) {
      const float distance = TrueDistance(metric, points[i].vector, other.vector);
      if (distance > max_distance) continue;
      const bool turn = others.empty() && other.id < points[i].id;
      pairs[turn ? std::pair(other.id, points[i].id) : std::pair(points[i].id, other.id)] =
          distance;
    }
  }
  return pairs;
}

void ExpectFound(const Pairs& found, const Pairs& truth, double recall) {
  ASSERT_FALSE(truth.empty());
  for (const auto& [ids, distance] : found) {
    ASSERT_TRUE(truth.contains(ids)) << ids.first << " and " << ids.second;
    ASSERT_NEAR(distance, truth.at(ids), 1e-6 * distance + 1e-12);
  }
  EXPECT_GE(found.size(), recall * truth.size());
}

class DuplicatesTest : public EngineFixture {
 protected:
  Collection Make(const std::vector<Point>& points, Metric metric = Metric::kL2,
                  const CollectionOptions& options = kNoGraph) {
    const std::string name = "c" + std::to_string(made_++);
    Must(engine_->Create({name, static_cast<uint32_t>(points[0].vector.size()), metric, options}));
    const Collection collection = Must(engine_->Find(name));
    Must(collection.Write(std::vector<Operation>{UpsertOf(points)}));
    Must(collection.WaitIndexed(Patience()));
    return collection;
  }

  // Families of three near-copies, whose field "t" is the id mod 4. Every tenth point is an exact
  // copy of another.
  std::vector<Point> Families(size_t count, float offset = 0) {
    Rows rows = random_.Around(random_.Gaussian(count / 3, 16, 1, offset), count, 0.1);
    for (size_t i = 9; i < count; i += 10) rows[i] = rows[i / 20];
    return MakePoints(rows, 0, [](size_t i) { return Field("t", i % 4); });
  }

  size_t made_ = 0;
};

TEST_F(DuplicatesTest, EveryRouteFindsThePairsWithTheirExactDistances) {
  struct Case {
    Metric metric;
    float offset;
    float max_distance;
    CollectionOptions options;
  };
  CollectionOptions compact = kGraph;
  compact.memory = Memory::kCompact;
  CollectionOptions lsh = kGraph;
  lsh.lsh = true;
  for (const Case& one :
       {Case{Metric::kL2, 0, 0.6, lsh}, Case{Metric::kL2, 10'000, 0.6, kGraph},
        Case{Metric::kCosine, 0, 0.012, compact}, Case{Metric::kCosine, 50, 4e-6, kGraph},
        Case{Metric::kL2, 0, 0, kGraph}}) {
    const std::vector<Point> points = Families(900, one.offset);
    const Collection collection = Make(points, one.metric, one.options);
    const Pairs truth = TruePairs(one.metric, one.max_distance, points);
    for (const JoinRoute route : kRoutes) {
      SCOPED_TRACE(testing::Message() << one.max_distance << ", route " << static_cast<int>(route));
      const Joined joined =
          Must(TryJoin({collection}, {.max_distance = one.max_distance, .route = route}));
      EXPECT_EQ(joined.totals.route, route);
      ExpectFound(joined.pairs, truth, route == JoinRoute::kScan ? 1 : 0.99);
    }
  }
}

TEST_F(DuplicatesTest, MeetsTheTargetWhenEveryPairLiesAtTheLimit) {
  constexpr size_t kPairs = 5'000;
  Rows rows = random_.Gaussian(kPairs, 32);
  for (size_t i = 0; i < kPairs; ++i) rows.emplace_back(rows[i])[i % 32] += 1.999F;
  const Collection collection = Make(MakePoints(rows));
  uint64_t candidates = 0;
  for (const double target : {0.7, 0.9, 0.99}) {
    const Joined joined = Must(TryJoin(
        {collection}, {.max_distance = 2, .target_recall = target, .route = JoinRoute::kHash}));
    EXPECT_GE(joined.pairs.size(), target * kPairs);
    EXPECT_LE(joined.pairs.size(), kPairs);
    EXPECT_GT(joined.totals.candidate_count,
              std::exchange(candidates, joined.totals.candidate_count));
  }
}

TEST_F(DuplicatesTest, HashesWhereThatPaysAndScansWhereItDoesNot) {
  // Two tight clusters far from the centre, which signs of projections would not tell apart.
  const Rows centres = random_.Around(random_.Gaussian(2, 64, 1'000), 5'000, 1);
  const Collection collection = Make(MakePoints(random_.Around(centres, 10'000, 0.01)));
  const Joined narrow = Must(TryJoin({collection}, {.max_distance = 0.5}));
  EXPECT_EQ(narrow.totals.route, JoinRoute::kHash);
  EXPECT_GT(narrow.totals.bands * narrow.totals.band_bits, 0);
  EXPECT_EQ(narrow.pairs.size(), 5'000);
  EXPECT_LT(narrow.totals.candidate_count, 5e7 / 100);

  const Collection plain = Make(MakePoints(random_.Gaussian(4'000, 64)));
  EXPECT_EQ(Must(TryJoin({plain}, {.max_distance = 8})).totals.route, JoinRoute::kScan);
  EXPECT_EQ(Must(TryJoin({plain}, {.max_distance = 0.5, .target_recall = 1})).totals.route,
            JoinRoute::kScan);
}

TEST_F(DuplicatesTest, JoinsUnderFiltersAndBetweenCollections) {
  const std::vector<Point> points = Families(600);
  const auto where = [&](auto keep) {
    std::vector<Point> kept;
    std::ranges::copy_if(points, std::back_inserter(kept),
                         [&](const Point& point) { return keep(std::stoi(point.id) % 4); });
    return kept;
  };
  const std::vector<Point> low = where([](int t) { return t < 2; });
  // The other collection has ids of the first, and another centre.
  std::vector<Point> others = MakePoints(random_.Gaussian(700, 16, 1, 3));
  for (size_t i = 0; i < 100; ++i) others[i].vector = points[5 * i].vector;
  const Collection collection = Make(points, Metric::kL2, kGraph);
  const Collection other = Make(others, Metric::kL2, kGraph);
  Must(collection.Write(
      std::vector<Operation>{UpsertOf({{.id = "bare", .payload = Field("t", 1)}})}));

  // Where the filters overlap, a pair comes once, and no point pairs with itself.
  Pairs overlapping = TruePairs(Metric::kL2, 0.6, low, where([](int t) { return t > 0; }));
  std::erase_if(overlapping, [](const auto& pair) {
    const auto& [first, second] = pair.first;
    return first >= second && std::stoi(first) % 4 == 1 && std::stoi(second) % 4 == 1;
  });
  const JoinSide filtered = {collection, R"({"t":{"$lt":2}})"};
  for (const JoinRoute route : kRoutes) {
    SCOPED_TRACE(static_cast<int>(route));
    const JoinOptions options = {.max_distance = 0.6, .target_recall = 0.9999, .route = route};
    ExpectFound(Must(TryJoin(filtered, options, {{collection, R"({"t":{"$gt":0}})"}})).pairs,
                overlapping, 1);
    ExpectFound(Must(TryJoin(filtered, options)).pairs, TruePairs(Metric::kL2, 0.6, low), 1);
    ExpectFound(Must(TryJoin(filtered, options, {{other}})).pairs,
                TruePairs(Metric::kL2, 0.6, low, others), 1);
    ExpectFound(Must(TryJoin({other}, options, filtered)).pairs,
                TruePairs(Metric::kL2, 0.6, others, low), 1);
    EXPECT_TRUE(Must(TryJoin({collection, R"({"t":9})"}, options, {{other}})).pairs.empty());
  }
}

TEST_F(DuplicatesTest, GroupsAreWhatChainsOfPairsConnect) {
  const Collection line = Make(
      MakePoints({{50}, {0}, {1}, {2}, {10}, {50}, {20}, {20}, {21}, {22}}), Metric::kL2, kGraph);
  const Collection few = Make(MakePoints({{1.5}, {30}, {30}, {49}}), Metric::kL2, kGraph);
  for (const JoinRoute route : kRoutes) {
    const JoinOptions options = {.max_distance = 1, .groups = true, .route = route};
    EXPECT_EQ(Must(TryJoin({line}, options)).groups,
              (Groups{{{"6", "7", "8", "9"}, {}}, {{"1", "2", "3"}, {}}, {{"0", "5"}, {}}}));
    EXPECT_EQ(Must(TryJoin({line}, options, {{few}})).groups,
              (Groups{{{"0", "5"}, {"3"}}, {{"2", "3"}, {"0"}}}));
    EXPECT_EQ(Must(TryJoin({few}, options, {{line}})).groups,
              (Groups{{{"0"}, {"2", "3"}}, {{"3"}, {"0", "5"}}}));
  }
}

TEST_F(DuplicatesTest, AHundredThousandEqualVectorsAreOneGroupAndNeverAllTheirPairs) {
  Rows rows(100'000, {1, 2});
  rows.insert(rows.end(), {{1, 2.5}, {9, 9}, {9, 9}, {9, 9}});
  const Collection collection = Make(MakePoints(rows));
  const Joined grouped = Must(TryJoin({collection}, {.max_distance = 1, .groups = true}));
  ASSERT_EQ(grouped.groups.size(), 2);
  EXPECT_EQ(grouped.groups[0].first.size(), 100'001);
  EXPECT_GT(grouped.replies, 2);
  EXPECT_LT(grouped.totals.exact_distance_count, 10);

  const Joined paired = Must(TryJoin({collection}, {.max_distance = 1}));
  EXPECT_EQ(paired.totals.folded_count, 100'000);
  EXPECT_EQ(paired.pairs.size(), 99'999 + 1 + 3);
  EXPECT_EQ(paired.pairs.at({"0", "100000"}), 0.5);
}

TEST_F(DuplicatesTest, FoldsLargeSetsOfCopiesOnEitherSide) {
  const Collection left = Make(MakePoints(Rows(5, {0})));
  const Collection right = Make(MakePoints({{0}, {0}, {0}, {0}, {1}}));
  EXPECT_EQ(Must(TryJoin({left}, {.max_distance = 1}, {{right}})).pairs.size(), 25);
  const Joined folded =
      Must(TryJoin({left}, {.max_distance = 1, .max_listed_copies = 3}, {{right}}));
  EXPECT_EQ(folded.totals.folded_count, 9);
  EXPECT_EQ(folded.pairs.size(), 9);  // The fewest that connect ten points.
}

TEST_F(DuplicatesTest, CrowdsOfNearCopiesAreGroupedWithoutComparingAllTheirPairs) {
  constexpr size_t kPoints = 30'000;
  const Collection collection = Make(MakePoints(random_.Around(Queries(3), kPoints, 1e-4)));
  const Joined joined = Must(TryJoin({collection}, {.max_distance = 0.01, .groups = true}));
  ASSERT_EQ(joined.groups.size(), 3);
  for (const auto& [ids, other_ids] : joined.groups) EXPECT_EQ(ids.size(), kPoints / 3);
  EXPECT_EQ(joined.totals.route, JoinRoute::kHash);
  EXPECT_LT(joined.totals.exact_distance_count, 3 * kPoints);
  EXPECT_LT(joined.totals.candidate_count, kPoints * kPoints / 6 / 20);
}

TEST_F(DuplicatesTest, ASlowReaderStopsTheWorkAndHoldsUpNobody) {
  // Fifty million pairs.
  const Collection collection = Make(MakePoints(random_.Gaussian(10'000, kDimension, 1e-3)));
  size_t batches = 0;
  uint64_t measured = 0;
  const absl::Status status =
      FindDuplicates({collection}, std::nullopt, {.max_distance = 1, .route = JoinRoute::kHash},
                     [&](const JoinReply& reply) {
                       if (reply.pairs.empty()) return absl::OkStatus();
                       measured = reply.progress.exact_distance_count;
                       if (++batches == 2) return absl::UnavailableError("gone");
                       // Linking needs the engine's threads, while this reader blocks.
                       Fill(500);
                       ExpectReadsAreRight();
                       return absl::OkStatus();
                     });
  EXPECT_TRUE(Fails(status, kUnavailable, {"gone"}));
  EXPECT_LT(measured, 1'000'000);
}

TEST_F(DuplicatesTest, EndsWhenCancelledOrDropped) {
  const Collection collection = Make(Families(300), Metric::kL2, kGraph);
  for (const JoinRoute route : kRoutes) {
    std::atomic<bool> cancelled = false;
    const auto cancel = [&](const JoinReply&) {
      cancelled = true;
      return absl::OkStatus();
    };
    const Cancellation cancellation(
        [&] { return cancelled ? absl::CancelledError() : absl::OkStatus(); });
    EXPECT_TRUE(Fails(FindDuplicates({collection}, std::nullopt,
                                     {.max_distance = 1, .route = route}, cancel, cancellation),
                      kCancelled));
  }
  EXPECT_TRUE(Fails(FindDuplicates({collection}, std::nullopt, {.max_distance = 1},
                                   [&](const JoinReply&) { return engine_->Drop("c0"); }),
                    kNotFound));
}

TEST_F(DuplicatesTest, RefusesWhatItCannotAnswer) {
  const std::vector<Point> points = Points(10);
  const JoinSide l2 = {Make(points)};
  EXPECT_TRUE(Fails(TryJoin({Make(points, Metric::kDot)}, {}), kPrecondition, {"dot", "cosine"}));
  EXPECT_TRUE(Fails(TryJoin(l2, {}, {{Make(points, Metric::kCosine)}}), kPrecondition, {"agree"}));
  EXPECT_TRUE(Fails(TryJoin(l2, {}, {{Make(Families(9))}}), kPrecondition, {"16 dimensions"}));
  for (const float distance : {-1.0F, NAN, INFINITY}) {
    EXPECT_TRUE(Fails(TryJoin(l2, {.max_distance = distance}), kInvalid, {"max_distance"}));
  }
  for (const double target : {0.4, 1.1, double{NAN}}) {
    EXPECT_TRUE(Fails(TryJoin(l2, {.target_recall = target}), kInvalid, {"target_recall"}));
  }
  EXPECT_TRUE(Fails(TryJoin(l2, {}, {{l2.collection, "{"}}), kInvalid, {"other_filter"}));
  EXPECT_TRUE(Fails(TryJoin(l2, {.route = JoinRoute::kGraph}), kPrecondition, {"no graph"}));
  EXPECT_TRUE(Fails(TryJoin(l2, {.target_recall = 1, .route = JoinRoute::kHash}), kPrecondition,
                    {"cannot reach"}));
  EXPECT_TRUE(Must(TryJoin({docs_.handle()}, {})).pairs.empty());
}

TEST_F(DuplicatesTest, StoredSketchesComeInPagesAndEqualThoseOfGivenVectors) {
  std::vector<Point> points = MakePoints(random_.Gaussian(8'000, 2), 10'000);
  points.push_back({.id = "12000 has no vector"});
  const Collection collection = Make(points);
  const Sketcher sketcher = Must(Sketcher::Create(4'096, 1));
  SketchPage page = Must(SketchStored(collection, sketcher, "", ""));
  EXPECT_LE(page.sketches.size(), kMaxSketchReplyBytes);
  const SketchPage last = Must(SketchStored(collection, sketcher, "", page.next_after));
  EXPECT_EQ(last.next_after, "");
  page.ids.insert(page.ids.end(), last.ids.begin(), last.ids.end());
  EXPECT_EQ(page.ids, IdRange(10'000, 18'000));
  page.sketches += last.sketches;
  for (const size_t row : {0, 2'001, 7'999}) {
    EXPECT_EQ(page.sketches.substr(512 * row, 512), Must(sketcher.Dense(points[row].vector, 2)));
  }
}

}  // namespace
}  // namespace sixhop::test
