#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <numeric>

#include "core/diagnostics/small_world.h"
#include "core/engine/measure_calls.h"
#include "tests/core/engine/engine_fixture.h"
#include "tests/support/brute_force.h"

namespace sixhop::test {
namespace {

using Measure = WorkloadRequest::Measure;
using testing::SizeIs;

constexpr size_t kReplyBytes = size_t{4} << 20;
constexpr auto kUnfit = absl::StatusCode::kFailedPrecondition;

// Ascending.
std::vector<double> Distances(Metric metric, const std::vector<Point>& points,
                              std::span<const float> query, std::string_view without = {}) {
  std::vector<double> distances;
  for (const Point& point : points) {
    if (point.id != without) distances.push_back(TrueDistance(metric, query, point.vector));
  }
  std::ranges::sort(distances);
  return distances;
}

double Contrast(const std::vector<double>& distances, size_t k) {
  return std::reduce(distances.begin(), distances.end()) / distances.size() / distances[k - 1];
}

void ExpectGeometry(const QueryHardness& hardness, const std::vector<double>& distances, size_t k) {
  double log_sum = 0;
  for (size_t i = 0; i < k; ++i) log_sum += std::log(distances[i] / distances[k - 1]);
  EXPECT_NEAR(hardness.relative_contrast.value_or(0) / Contrast(distances, k), 1, 1e-5);
  EXPECT_NEAR(hardness.local_intrinsic_dimension.value_or(0) * -log_sum / k, 1, 1e-3);
  EXPECT_NEAR(hardness.expansion.value_or(0), distances[2 * k - 1] / distances[k - 1], 1e-5);
}

class MeasureTest : public EngineFixture {
 protected:
  static constexpr uint32_t kWide = 24;

  // Few links, so that small pools miss some neighbours.
  CheckedCollection Make(const std::string& name, Metric metric, const std::vector<Point>& points) {
    CheckedCollection made(engine_, {name, kWide, metric, {.m = 4, .graph_threshold = 0}});
    made.Put(points);
    made.WaitIndexed();
    return made;
  }

  std::vector<Point> points_ =
      MakePoints(random_.Gaussian(1200, kWide), 0, [](size_t i) { return Field("t", i % 2); });
  Rows queries_ = random_.Gaussian(20, kWide);
  std::vector<float> flat_ = Flatten(queries_);
};

TEST_F(MeasureTest, RecallIsWhatSearchesGet) {
  const CheckedCollection wide = Make("wide", Metric::kL2, points_);
  const uint32_t efs[] = {10, 200};
  for (const std::string_view filter : {"", R"({"t":1})"}) {
    const RecallResult result =
        Must(MeasureRecall(wide.handle(), {{.vectors = flat_, .filter = filter}, {}, efs}));
    EXPECT_EQ(result.query_count, 20);
    EXPECT_EQ(result.match_count, filter.empty() ? 1200 : 600);
    ASSERT_THAT(result.measurements, SizeIs(2));
    for (const RecallMeasurement& measured : result.measurements) {
      const Tally tally = wide.Measure(queries_, {.filter = filter, .ef = measured.ef});
      EXPECT_NEAR(measured.mean_recall, tally.recall, 1e-9);
      EXPECT_NEAR(measured.mean_distance_count, tally.distance_count, 1e-6);
      EXPECT_LE(measured.min_recall, measured.p10_recall);
      EXPECT_LE(measured.p50_seconds, measured.p99_seconds);
    }
    EXPECT_TRUE(!filter.empty() || result.measurements[0].mean_recall < 0.95);
  }
}

TEST_F(MeasureTest, DefaultEffortsEndAtFullRecallAndAreNoLiveQueries) {
  const CheckedCollection wide = Make("wide", Metric::kCosine, points_);
  const RecallResult result = Must(MeasureRecall(wide.handle(), {{.sample_size = 30}}));
  EXPECT_EQ(result.query_count, 30);
  EXPECT_EQ(result.measurements[0].target_recall, 0.9F);
  EXPECT_EQ(result.measurements[4].ef, 10);
  EXPECT_GE(result.measurements.back().mean_recall, 0.999);
  Must(MeasureHardness(wide.handle(), {{.sample_size = 3}}));
  EXPECT_THAT(wide.info().searches.plan_counts, testing::Each(0));
}

TEST_F(MeasureTest, GeometryIsExact) {
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    const CheckedCollection wide = Make(NameOf(metric), metric, points_);
    const auto given = Must(MeasureHardness(wide.handle(), {{.vectors = flat_, .k = 5}})).queries;
    ASSERT_THAT(given, SizeIs(20));
    for (size_t i = 0; i < given.size(); ++i) {
      ExpectGeometry(given[i], Distances(metric, points_, queries_[i]), 5);
    }

    std::vector<Point> matches = points_;
    std::erase_if(matches, [](const Point& point) { return point.payload != Field("t", 1); });
    const HardnessRequest sample = {{.sample_size = 4, .filter = R"({"t":1})"}};
    for (const QueryHardness& query : Must(MeasureHardness(wide.handle(), sample)).queries) {
      const Point& own = points_[std::stoi(query.id)];
      ExpectGeometry(query, Distances(metric, matches, own.vector, own.id), 10);
    }
  }
}

TEST_F(MeasureTest, GeometryIsExactInALargeTightCluster) {
  Rows rows = random_.Gaussian(4'500, 4);
  for (std::vector<float>& row : rows) row[0] += 1'000;
  const std::vector<Point> points = MakePoints(rows);
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    CheckedCollection tight(engine_, {NameOf(metric), 4, metric, {.graph_threshold = 5'000}});
    tight.Put(points);
    const auto query = Must(MeasureHardness(tight.handle(), {{.sample_size = 1}})).queries[0];
    const Point& own = points[std::stoi(query.id)];
    ExpectGeometry(query, Distances(metric, points, own.vector, own.id), 10);
  }
}

TEST_F(MeasureTest, ACompactCollectionWithThePrefilterHasBothFigures) {
  const CollectionOptions options = {.graph_threshold = 0, .lsh = true, .memory = Memory::kCompact};
  CheckedCollection wide(engine_, {"wide", kWide, Metric::kL2, options});
  wide.Put(points_);
  wide.WaitIndexed();
  const GeneratedQuery made = Must(GenerateQueries(wide.handle(), {.target = 1.7}, kReplyBytes))[0];
  const QueryHardness query = Must(MeasureHardness(wide.handle(), {{made.vector}})).queries[0];
  ExpectGeometry(query, Distances(Metric::kL2, points_, made.vector), 10);
  EXPECT_EQ(query.empirical.value_or(EmpiricalHardness()).sketch_distance_count, 0);
  EXPECT_GT(query.empirical_with_lsh.value_or(EmpiricalHardness()).sketch_distance_count, 0);
}

TEST_F(MeasureTest, EmpiricalHardnessIsTheWorkOfASearchWithThatRecall) {
  const CheckedCollection wide = Make("wide", Metric::kDot, points_);
  const auto measured = Must(MeasureHardness(wide.handle(), {{.vectors = flat_}})).queries;
  size_t above_k = 0;
  size_t screened = 0;
  for (size_t i = 0; i < measured.size(); ++i) {
    EXPECT_EQ(measured[i].relative_contrast, std::nullopt);
    const EmpiricalHardness plain = measured[i].empirical.value_or(EmpiricalHardness());
    EXPECT_EQ(plain.sketch_distance_count, 0);
    screened += measured[i].empirical_with_lsh.value_or(plain).sketch_distance_count;
    if (plain.ef == 0) continue;
    const Tally tally = wide.Measure({queries_[i]}, {.ef = plain.ef});
    EXPECT_GE(tally.recall, 0.9 - 1e-9);
    EXPECT_NEAR(plain.share * 1200, tally.distance_count, 1e-6);
    if (plain.ef == 10) continue;
    ++above_k;
    EXPECT_LT(wide.Measure({queries_[i]}, {.ef = 10}).recall, 0.9);
  }
  EXPECT_GT(above_k, 0);
  EXPECT_GT(screened, 0);
}

TEST_F(MeasureTest, GeneratedQueriesHaveTheirContrastAndNeighbours) {
  for (const Metric metric : {Metric::kL2, Metric::kCosine}) {
    const CheckedCollection wide = Make(NameOf(metric), metric, points_);
    const bool l2 = metric == Metric::kL2;
    for (const double target : {l2 ? 1.1 : 1.75, l2 ? 1.5 : 2.4}) {
      for (const GeneratedQuery& query :
           Must(GenerateQueries(wide.handle(), {.count = 3, .target = target}, kReplyBytes))) {
        const std::vector<double> distances = Distances(metric, points_, query.vector);
        EXPECT_TRUE(query.reached);
        EXPECT_NEAR(Contrast(distances, 10) / target, 1, 0.01);
        ExpectGeometry(query.hardness, distances, 10);
        EXPECT_EQ(query.neighbor_ids, IdsOf(wide.Search(query.vector, {.exact = true})));
        const double length = TrueDistance(Metric::kL2, query.vector, std::vector<float>(kWide));
        EXPECT_TRUE(l2 || std::abs(length - 1) < 1e-6);
      }
    }
  }
}

TEST_F(MeasureTest, AQueryDependsOnItsSeedAndNumberButNotOnTheOrderOfWrites) {
  const CheckedCollection forward = Make("forward", Metric::kL2, points_);
  const CheckedCollection backward =
      Make("backward", Metric::kL2, {points_.rbegin(), points_.rend()});
  const auto last = [](const CheckedCollection& from, WorkloadRequest request) {
    request.target = 1.2;
    return Must(GenerateQueries(from.handle(), request, kReplyBytes)).back().vector;
  };
  const std::vector<float> third = last(forward, {.count = 3, .seed = 7});
  EXPECT_EQ(third, last(backward, {.seed = 7, .offset = 2}));
  EXPECT_NE(third, last(forward, {.seed = 7, .offset = 1}));
  EXPECT_NE(third, last(forward, {.seed = 8, .offset = 2}));
}

TEST_F(MeasureTest, GeneratesByEmpiricalHardnessAndMarksMisses) {
  const CheckedCollection wide = Make("wide", Metric::kL2, points_);
  const auto generate = [&](Measure measure, double target) {
    return Must(GenerateQueries(wide.handle(), {1, measure, target}, kReplyBytes)).front();
  };
  const GeneratedQuery hard = generate(Measure::kEmpiricalHardness, 0.4);
  EXPECT_TRUE(hard.reached);
  const auto measured = Must(MeasureHardness(wide.handle(), {{.vectors = hard.vector}})).queries;
  EXPECT_NEAR(measured[0].empirical.value_or(EmpiricalHardness()).share, 0.4, 0.04);

  const GeneratedQuery miss = generate(Measure::kRelativeContrast, 50);
  EXPECT_FALSE(miss.reached);
  ExpectGeometry(miss.hardness, Distances(Metric::kL2, points_, miss.vector), 10);
}

TEST_F(MeasureTest, LeavesTheGapsBetweenPointsOnALine) {
  CheckedCollection line(engine_, {"line", 1, Metric::kL2});
  line.Put(MakePoints(random_.Gaussian(500, 1)));
  const WorkloadRequest request = {.count = 8, .target = 1.5, .k = 1};
  for (const GeneratedQuery& query : Must(GenerateQueries(line.handle(), request, kReplyBytes))) {
    EXPECT_TRUE(query.reached);
  }
}

TEST_F(MeasureTest, AReplyHoldsOnlyWhatIsSureToFit) {
  Fill(100);
  const auto count = [&](size_t max_bytes) {
    return Must(GenerateQueries(docs_.handle(), {.count = 1000, .target = 1.3}, max_bytes)).size();
  };
  EXPECT_EQ(count(kReplyBytes), kMaxGeneratedQueries);
  EXPECT_EQ(count(20'000), 3);
  EXPECT_EQ(count(1), 1);
}

TEST_F(MeasureTest, EqualVectorsHaveNoContrast) {
  docs_.Put(MakePoints(Rows(40, Queries(1)[0])));
  docs_.WaitIndexed();
  const auto measured = Must(MeasureHardness(docs_.handle(), {})).queries;
  ASSERT_THAT(measured, SizeIs(40));
  EXPECT_EQ(measured[0].relative_contrast, std::nullopt);
  EXPECT_EQ(measured[0].search_recall, 1);
  EXPECT_FALSE(Must(GenerateQueries(docs_.handle(), {.target = 2}, kReplyBytes))[0].reached);
  const GraphDescription graph = Must(DescribeGraph(docs_.handle(), {.picture_nodes = 10}));
  EXPECT_EQ(graph.copy_count, 39);
  EXPECT_EQ(graph.layers.at(0).node_count, 1);
}

TEST_F(MeasureTest, RefusalsNameTheirCause) {
  const Collection docs = docs_.handle();
  const auto generate = [&](const Collection& from, const WorkloadRequest& request) {
    return GenerateQueries(from, request, kReplyBytes);
  };
  EXPECT_TRUE(Fails(MeasureRecall(docs, {}), kUnfit, {"no vector"}));
  EXPECT_THAT(Must(DescribeGraph(docs, {})).layers, SizeIs(0));
  Fill(19);
  const std::vector<float> one = Queries(1)[0];
  const std::vector<float> many(size_t{kDimension} * (kMaxHardnessQueries + 1));
  const std::vector<uint32_t> efs(kMaxRecallEfforts + 1, 10);
  EXPECT_TRUE(Fails(MeasureRecall(docs, {{.filter = R"({"t":11})"}}), kUnfit, {"filter"}));
  EXPECT_TRUE(Fails(MeasureRecall(docs, {{one, 5}}), kInvalid, {"sample_size", "vectors"}));
  EXPECT_TRUE(Fails(MeasureRecall(docs, {{.k = 1001}}), kInvalid, {"k is 1001"}));
  EXPECT_TRUE(Fails(MeasureRecall(docs, {{}, {}, efs}), kInvalid, {"33 efforts"}));
  EXPECT_TRUE(Fails(MeasureHardness(docs, {{many}}), kInvalid, {"5001 queries"}));
  EXPECT_TRUE(Fails(MeasureHardness(docs, {.recall = 0}), kInvalid, {"recall is 0"}));
  EXPECT_TRUE(Fails(generate(docs, {.target = 1}), kInvalid, {"relative_contrast is 1"}));
  EXPECT_TRUE(Fails(generate(docs, {.target = 2, .tolerance = NAN}), kInvalid, {"tolerance"}));
  EXPECT_TRUE(Fails(generate(docs, {.target = 2}), kUnfit, {"20 vectors", "holds 19"}));
  EXPECT_TRUE(Fails(DescribeGraph(docs, {.id = "1"}), kInvalid, {"picture_nodes"}));
  EXPECT_TRUE(Fails(DescribeGraph(docs, {.picture_nodes = 9, .id = "x"}), kNotFound));

  const CheckedCollection dot(engine_, {"dot", kDimension, Metric::kDot});
  EXPECT_TRUE(Fails(generate(dot.handle(), {.target = 2}), kUnfit, {"dot"}));
  CheckedCollection small(engine_, {"small", kDimension, Metric::kL2});
  small.Put(Points(30));
  EXPECT_TRUE(
      Fails(generate(small.handle(), {1, Measure::kEmpiricalHardness, 0.5}), kUnfit, {"no graph"}));
}

TEST_F(MeasureTest, EveryCallNoticesCancellation) {
  Fill(500);
  const auto soon = [] {
    return Cancellation([left = std::make_shared<std::atomic<int>>(5)] {
      return --*left < 0 ? absl::CancelledError("the caller left") : absl::OkStatus();
    });
  };
  const Collection docs = docs_.handle();
  EXPECT_TRUE(Fails(MeasureRecall(docs, {}, soon()), kCancelled));
  EXPECT_TRUE(Fails(MeasureHardness(docs, {}, soon()), kCancelled));
  EXPECT_TRUE(Fails(GenerateQueries(docs, {.target = 99}, kReplyBytes, soon()), kCancelled));
  EXPECT_TRUE(Fails(DescribeGraph(docs, {}, soon()), kCancelled));
}

TEST_F(MeasureTest, DescribesASmallWorldAndARouteThroughIt) {
  Fill(2000);
  engine_.link_gate().Close();
  docs_.Put(Points(7, 2000));
  const std::vector<float> query = Queries(1)[0];
  const GraphDescription graph =
      Must(DescribeGraph(docs_.handle(), {.picture_nodes = 500, .vector = query}));
  EXPECT_EQ(graph.pending_count, 7);
  const GraphLayer& base = graph.layers.at(0);
  EXPECT_EQ(base.node_count, 2000);
  EXPECT_EQ(base.unreachable_count, 0);
  EXPECT_LE(base.max_degree, 32);
  EXPECT_GT(base.measured.clustering, 5 * base.random.clustering);
  EXPECT_LT(base.measured.mean_path_length, 2 * base.random.mean_path_length);

  const GraphPicture picture = graph.picture.value_or(GraphPicture());
  ASSERT_THAT(picture.layers, SizeIs(graph.layers.size() - 1));
  EXPECT_THAT(picture.layers.back().nodes, SizeIs(graph.layers[1].node_count));
  EXPECT_THAT(picture.layers.back().links, SizeIs(2 * graph.layers[1].link_count));
  EXPECT_EQ(picture.route.front().layer, graph.layers.size() - 1);
  EXPECT_EQ(picture.route.back().layer, 0);
  EXPECT_TRUE(std::ranges::is_sorted(picture.route, std::greater(), &GraphPicture::Step::distance));
  EXPECT_THAT(IdsOf(docs_.Search(query, {.exact = true})),
              testing::Contains(picture.route.back().id));
}

TEST_F(MeasureTest, CallsRunBesideWrites) {
  Fill(600);
  auto writer = InBackground([&] {
    for (size_t first = 0; first < 600; first += 50) {
      docs_.Remove(IdRange(first, first + 25));
      docs_.Put(Points(25, first + 25));
    }
  });
  const Collection docs = docs_.handle();
  do {
    EXPECT_THAT(Must(MeasureHardness(docs, {{.sample_size = 5}})).queries, SizeIs(5));
    const GraphDescription graph = Must(DescribeGraph(docs, {.picture_nodes = 1000}));
    EXPECT_LE(graph.pending_count, graph.vector_count);
  } while (writer.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  writer.get();
}

// Watts and Strogatz's ring, in which each node links to the two next on either side.
TEST(SmallWorldTest, MeasuresARingLattice) {
  constexpr uint32_t kNodes = 401;
  LayerCopy ring = {.offsets = {0}};
  for (uint32_t node = 0; node < kNodes; ++node) {
    ring.slots.push_back(node);
    for (const uint32_t step : {1U, 2U, kNodes - 1, kNodes - 2}) {
      ring.targets.push_back((node + step) % kNodes);
    }
    ring.offsets.push_back(ring.targets.size());
  }
  ThreadPool threads(1);
  const GraphLayer layer = Must(MeasureLayer(ring, 0, 1, threads, {}));
  EXPECT_EQ(layer.min_degree, 4);
  EXPECT_EQ(layer.max_in_degree, 4);
  EXPECT_EQ(layer.unreachable_count, 0);
  EXPECT_DOUBLE_EQ(layer.measured.clustering, 0.5);
  // Four nodes lie at each of 1 to 100 links.
  EXPECT_DOUBLE_EQ(layer.measured.mean_path_length, 50.5);
  EXPECT_NEAR(layer.random.clustering, 4.0 / kNodes, 0.006);
  EXPECT_NEAR(layer.random.mean_path_length, std::log(kNodes) / std::log(4), 0.3);

  ring.slots.push_back(kNodes);
  ring.targets.push_back(0);
  ring.offsets.push_back(ring.targets.size());
  EXPECT_EQ(Must(MeasureLayer(ring, 0, 1, threads, {})).unreachable_count, 1);
}

}  // namespace
}  // namespace sixhop::test
