// The options that change how vectors are kept, `lsh` and `memory`, and exact batches on the codes.
#include <cmath>
#include <numeric>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class LayoutTest : public EngineFixture {
 protected:
  static constexpr uint32_t kWide = 128;

  // Of few intrinsic dimensions, as real data is.
  Rows Wide(size_t count) {
    Rows rows = random_.Gaussian(count, kWide);
    for (std::vector<float>& row : rows) {
      for (size_t i = 16; i < kWide; ++i) row[i] *= 0.1F;
    }
    return rows;
  }
  void Add(size_t count, size_t first_id) {
    wide_.Put(MakePoints(Wide(count), first_id, [](size_t i) { return Field("t", i % 2); }));
    wide_.WaitIndexed();
  }
  void Set(const OptionsUpdate& update) {
    Must(engine_->Update("wide", update));
    wide_.WaitIndexed();
  }
  Diagnostics Work(SearchOptions options) {
    const Rows queries = Wide(30);
    EXPECT_GE(wide_.Measure(queries, options).recall, options.ef ? 0.97 : 0.99);
    return wide_.Search(queries[0], options).diagnostics;
  }

  CheckedCollection wide_{engine_, {"wide", kWide, Metric::kL2, {.graph_threshold = 0}}};
};

TEST_F(LayoutTest, ThePrefilterSparesCodesInWalksThroughEveryChange) {
  const auto expect_screened = [&] {
    for (const char* filter : {"", R"({"t":1})"}) {
      const Diagnostics work = Work({.filter = filter, .ef = 40});
      EXPECT_GT(work.sketch_distance_count, work.code_distance_count);
    }
  };
  Add(1500, 0);
  const Diagnostics plain = Work({.ef = 40});
  EXPECT_EQ(plain.sketch_distance_count, 0);
  const uint64_t memory = wide_.info().memory_bytes;
  Set({.lsh = true});
  EXPECT_LT(Work({.ef = 40}).code_distance_count, 0.7 * plain.code_distance_count);
  expect_screened();
  for (size_t round = 0; round < 4; ++round) {
    wide_.Remove(IdRange(round * 100, round * 100 + 100));
    Add(200, 1400 + round * 100);
    expect_screened();
  }
  // Changed links are sketched as they change. Only a new centre may have made all anew.
  EXPECT_LE(engine_.count(UpkeepStep::kSketch), 2);
  engine_.Restart(Stop::kClose);
  wide_.WaitIndexed();
  expect_screened();
  Set({.lsh = false});
  EXPECT_EQ(Work({.ef = 40}).sketch_distance_count, 0);
  EXPECT_LT(wide_.info().memory_bytes, 1.2 * memory);
}

TEST_F(LayoutTest, ThePrefilterSparesCodesInScans) {
  Set({.graph_threshold = 10'000, .lsh = true});
  Add(3000, 0);
  wide_.Remove(IdRange(0, 500));
  Add(500, 3000);
  const Diagnostics work = Work({});
  EXPECT_EQ(work.plan, Plan::kScan);
  EXPECT_GT(work.sketch_distance_count, 2000);
  EXPECT_LT(work.code_distance_count, 1500);
  EXPECT_GT(Work({.filter = R"({"t":1})"}).sketch_distance_count, 0);
}

TEST_F(LayoutTest, ThePrefilterLosesNothingInScansOfTightClustersOrNearTheCentre) {
  const Rows centres = random_.Gaussian(10, kWide);
  Set({.graph_threshold = 10'000, .lsh = true});
  wide_.Put(MakePoints(random_.Around(centres, 2000, 0.01)));
  wide_.WaitIndexed();
  EXPECT_GE(wide_.Measure(random_.Around(centres, 30, 0.01)).recall, 0.995);

  // Opposite pairs of one length, whose centre is the origin.
  Rows sphere;
  for (const std::vector<float>& row : random_.Gaussian(1000, kWide)) {
    const float length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F));
    for (const float sign : {1, -1}) sphere.push_back(Scaled(row, sign * 1.003F / length));
  }
  CheckedCollection round(engine_, {"round", kWide, Metric::kL2, {.lsh = true}});
  round.Put(MakePoints(sphere));
  round.WaitIndexed();
  EXPECT_GE(round.Measure(random_.Gaussian(30, kWide, 1e-4)).recall, 0.995);
}

TEST_F(LayoutTest, CompactMemoryKeepsEveryBit) {
  Add(1000, 0);
  const uint64_t resident = wide_.info().memory_bytes;
  const uint64_t originals = uint64_t{1000} * kWide * sizeof(float);
  Set({.memory = Memory::kCompact});
  EXPECT_EQ(wide_.info().memory_bytes, resident - originals);
  Add(300, 850);
  Must(wide_.Write({UpdatePayload{{.filter = R"({"t":1})"}, R"({"u":1})"}}));
  wide_.Remove(IdRange(0, 500));
  for (const bool restarted : {false, true}) {
    if (restarted) engine_.Restart(Stop::kAbandon);
    wide_.WaitIndexed();
    EXPECT_LT(wide_.info().memory_bytes, originals);
    wide_.Verify();
    wide_.SearchById("600");
    Work({.ef = 40});
  }
  Set({.memory = Memory::kResident});
  wide_.Verify();
  Work({.exact = true});
}

TEST_F(LayoutTest, AnExactBatchIsTheSameAsItsSingleSearches) {
  const Rows clusters = random_.Around(random_.Gaussian(3, 40, 100), 600, 0.001);
  const Rows copies = random_.Around(random_.Gaussian(5, 3), 300, 0);
  Rows uneven = random_.Gaussian(1500, 200);
  for (std::vector<float>& row : uneven) row = Scaled(row, std::exp(2 * random_.Normal()));
  int created = 0;
  for (const Rows& rows : {clusters, copies, uneven, random_.Gaussian(300, 16, 1e16),
                           random_.Gaussian(300, 16, 1e-25)}) {
    for (const Metric metric : kMetrics) {
      const auto dimension = static_cast<uint32_t>(rows[0].size());
      CheckedCollection points(engine_, {"p" + std::to_string(++created), dimension, metric});
      points.Put(MakePoints(rows, 14, [](size_t i) { return Field("t", i % 3); }));
      points.WaitIndexed();
      Rows queries(rows.begin(), rows.begin() + 7);
      for (const auto& row : random_.Gaussian(6, dimension, rows[0][0])) queries.push_back(row);
      const float reach = points.Search(queries[0], {.exact = true}).hits.back().distance;
      for (const SearchOptions& options : {SearchOptions{.exact = true},
                                           {.k = 70, .filter = R"({"t":1})", .exact = true},
                                           {.k = 20, .max_distance = reach, .exact = true}}) {
        const auto batch = Must(points.handle().SearchBatch(Flatten(queries), options));
        for (size_t i = 0; i < queries.size(); ++i) {
          const SearchResult single = Must(points.handle().Search(queries[i], options));
          ASSERT_EQ(IdsOf(batch[i]), IdsOf(single)) << points.name();
          EXPECT_EQ(batch[i].truncated, single.truncated);
        }
      }
    }
  }
}

}  // namespace
}  // namespace sixhop::test
