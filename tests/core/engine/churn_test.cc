// Readers beside writers and background work: each read must see one state.
#include <atomic>
#include <chrono>
#include <functional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "tests/core/engine/engine_fixture.h"
#include "tests/support/brute_force.h"

namespace sixhop::test {
namespace {

constexpr size_t kRounds = 200;

using Step = std::function<void(RandomData& random, size_t round)>;

class ChurnTest : public EngineFixture {
 protected:
  // Runs each step over and over on its own thread, until all have done kRounds. A further thread
  // asks for rebuilds.
  void Churn(std::vector<Step> steps) {
    steps.emplace_back([&](RandomData&, size_t round) {
      if (round % 50 == 25) Must(docs_.handle().Rebuild());
      if (round % 10 == 0) docs_.info();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    });
    std::atomic<size_t> unfinished = steps.size();
    std::vector<std::future<void>> threads(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      threads[i] = InBackground([&, i] {
        RandomData random(i);
        for (size_t round = 0; unfinished > 0 && !HasFailure(); ++round) {
          steps[i](random, round);
          if (round == kRounds) --unfinished;
        }
      });
    }
    for (auto& thread : threads) thread.get();
    docs_.WaitIndexed();
    EXPECT_EQ(Must(docs_.handle().CountUnreachable()), 0);
  }

  void Write(const std::vector<Operation>& batch) { Must(docs_.handle().Write(batch)); }
  SearchResult Search(std::span<const float> query, const SearchOptions& options) {
    return Must(docs_.handle().Search(query, options));
  }
};

// Varies the plan from one round to the next.
SearchOptions AnyPlan(size_t round, SearchOptions options) {
  options.exact = round % 3 == 1;
  if (round % 3 == 2) options.ef = 30;
  return options;
}

// The first component repeats the tenant, so a vector and a payload of different moments disagree.
Point OfTenant(RandomData& random, size_t id) {
  const size_t tenant = random.Below(3);
  Point point{std::to_string(id), random.Gaussian(1, kDimension)[0], Field("tenant", tenant)};
  point.vector[0] = tenant;
  return point;
}

void ExpectTenant(const Point& point, size_t tenant) {
  EXPECT_EQ(point.payload, Field("tenant", tenant)) << point.id;
  EXPECT_EQ(point.vector.at(0), tenant) << point.id;
}

TEST_F(ChurnTest, HitNeverHasAnotherTenantsPayload) {
  std::vector<Point> start(600);
  for (size_t id = 0; id < start.size(); ++id) start[id] = OfTenant(random_, id);
  docs_.Put(start);

  const Step move = [&](RandomData& random, size_t) {
    std::vector<Point> points(10);
    for (Point& point : points) point = OfTenant(random, random.Below(600));
    const Ids gone = {std::to_string(random.Below(600))};
    Write({UpsertOf(points), Delete{SelectorOf(gone)}});
  };
  const Step search = [&](RandomData& random, size_t round) {
    const size_t tenant = random.Below(3);
    const std::string filter = Field("tenant", tenant);
    const std::vector<float> query = random.Gaussian(1, kDimension)[0];
    const SearchResult result =
        Search(query, AnyPlan(round, {.filter = filter, .projection = {.vector = true}}));
    const Ids ids = IdsOf(result);
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 10);
    for (const Hit& hit : result.hits) {
      ExpectTenant(hit.point, tenant);
      EXPECT_NEAR(hit.distance, TrueDistance(Metric::kL2, query, hit.point.vector), 1e-4);
    }
  };
  const Step read = [&](RandomData& random, size_t) {
    const Collection docs = docs_.handle();
    const ScrollRequest request{R"({"tenant":1})", "3", 20, {.vector = true}};
    for (const Point& point : Must(docs.Scroll(request)).points) ExpectTenant(point, 1);
    const std::string id = std::to_string(random.Below(600));
    for (const Point& point : Must(docs.Get({{id}}, {.vector = true})).points) {
      ExpectTenant(point, point.vector.at(0));
    }
  };
  Churn({move, move, search, search, read});
}

TEST_F(ChurnTest, PointsThatStayAreNeverMissed) {
  const std::vector<Point> staying = Points(300);
  docs_.Put(staying);
  const Step come_and_go = [&](RandomData& random, size_t round) {
    // Swings wide enough for sweeps, compaction and growth.
    if (round % 40 == 39) return Write({Delete{{.filter = R"({"t":null})"}}});
    Write({UpsertOf(MakePoints(random.Gaussian(25, kDimension), 1000 + round % 40 * 25))});
  };
  const Step search = [&](RandomData& random, size_t round) {
    const Point& point = staying[random.Below(staying.size())];
    const SearchOptions all = AnyPlan(round, {.k = 400, .filter = R"({"t":{"$gte":0}})"});
    const Ids ids = IdsOf(Search(point.vector, all));
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), staying.size());
    EXPECT_EQ(IdsOf(Search(point.vector, {.k = 1, .ef = 200})), Ids{point.id});
  };
  Churn({come_and_go, search, search});
}

// Each edition of a document has its own ids, and as many chunks as its payload says.
TEST_F(ChurnTest, ReingestionShowsOneWholeEdition) {
  Fill(300);
  const auto ingest = [&](RandomData& random, size_t document, size_t edition) {
    const size_t chunks = 5 + edition % 7;
    const std::string payload =
        R"({"doc":)" + std::to_string(document) + R"(,"edition":)" + std::to_string(edition) + "}";
    const std::vector<Point> points =
        MakePoints(random.Gaussian(chunks, kDimension), 1000 * (document + 1) + edition % 5 * 8,
                   [&](size_t) { return std::string(payload); });
    const std::string filter = Field("doc", document);
    Write({Delete{{.filter = filter}}, UpsertOf(points)});
  };
  const auto expect_whole = [](const std::vector<Point>& chunks) {
    ASSERT_FALSE(chunks.empty());
    const std::string& payload = chunks[0].payload;
    EXPECT_EQ(chunks.size(), 5 + std::stoul(payload.substr(payload.rfind(':') + 1)) % 7);
    for (const Point& chunk : chunks) EXPECT_EQ(chunk.payload, payload);
  };
  for (const size_t document : {0, 1}) ingest(random_, document, 0);

  const Step search = [&](RandomData& random, size_t round) {
    const std::string filter = Field("doc", round % 2);
    const auto results = Must(docs_.handle().SearchBatch(
        Flatten(random.Gaussian(3, kDimension)), AnyPlan(round, {.k = 30, .filter = filter})));
    for (const SearchResult& result : results) {
      std::vector<Point> chunks;
      chunks.reserve(result.hits.size());
      for (const Hit& hit : result.hits) chunks.push_back(hit.point);
      expect_whole(chunks);
      EXPECT_EQ(chunks.at(0).payload, results[0].hits.at(0).point.payload);
    }
    expect_whole(Must(docs_.handle().Scroll({.filter = filter})).points);
  };
  const Step crash = [&](RandomData&, size_t round) {
    if (round % 20 != 0) return std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const auto image = store_.CrashImage();
    const TestEngine restarted(*image, {.threads = 1});
    expect_whole(Must(Must(restarted->Find("docs")).Scroll({.filter = R"({"doc":0})"})).points);
  };
  Churn({[&](RandomData& random, size_t round) { ingest(random, 0, round); },
         [&](RandomData& random, size_t round) { ingest(random, 1, round); }, search, crash});
}

}  // namespace
}  // namespace sixhop::test
