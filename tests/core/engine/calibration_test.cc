// The parts of core/diagnostics that need no collection.
#include "core/diagnostics/calibration.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/base/random.h"
#include "core/diagnostics/audit.h"
#include "core/diagnostics/audit_budget.h"
#include "core/diagnostics/contrast.h"
#include "core/diagnostics/match_sampler.h"

namespace sixhop {
namespace {

std::vector<Neighbour> At(std::initializer_list<float> distances) {
  std::vector<Neighbour> nearest;
  for (const float distance : distances) nearest.push_back({distance, 0});
  return nearest;
}

TEST(ContrastTest, FollowsTheDefinitions) {
  EXPECT_EQ(RelativeContrast(Metric::kL2, 12, At({1, 2, 4})), 3);
  EXPECT_NEAR(LocalIntrinsicDimension(Metric::kL2, At({0, 1, 2, 4})).value_or(0), 3 / std::log(8),
              1e-12);
  EXPECT_EQ(Expansion(Metric::kCosine, At({1, 2, 4, 5, 9}), 2), 2.5);
}

TEST(ContrastTest, IsAbsentWhereUndefined) {
  EXPECT_FALSE(RelativeContrast(Metric::kDot, 12, At({1, 2})));
  EXPECT_FALSE(RelativeContrast(Metric::kL2, 12, At({0, 0})));
  EXPECT_FALSE(RelativeContrast(Metric::kL2, 12, {}));
  EXPECT_FALSE(LocalIntrinsicDimension(Metric::kL2, At({0, 3, 3})));
  EXPECT_FALSE(Expansion(Metric::kL2, At({1, 2, 3}), 2));
}

TEST(ContrastTest, ManyTinyRatiosDoNotUnderflow) {
  std::vector<Neighbour> nearest(99, {1e-30F, 0});
  nearest.push_back({1, 0});
  EXPECT_NEAR(LocalIntrinsicDimension(Metric::kL2, nearest).value_or(0),
              100 / (99 * 30 * std::log(10)), 1e-9);
}

TEST(RecallOfTest, CountsTiesAsHits) {
  EXPECT_EQ(RecallOf(At({1, 2, 2, 3}), At({1, 1, 2, 2})), 0.75);
  EXPECT_EQ(RecallOf({}, {}), 1);
}

TEST(MatchSamplerTest, YieldsEachMatchOnce) {
  for (const size_t size : {0, 1, 2, 1'000, 4'096}) {
    for (const size_t step : {1, 2, 50}) {
      Bitset matches(size);
      for (size_t slot = 0; slot < size; slot += step) matches.Set(slot);
      MatchSampler sampler({&matches}, matches.Count());
      Bitset seen(size);
      for (Slot slot = sampler.Next(); slot != kNoSlot; slot = sampler.Next()) {
        ASSERT_FALSE(seen.Test(slot));
        seen.Set(slot);
      }
      EXPECT_EQ(seen, matches) << size << " " << step;
    }
  }
}

TEST(AuditBudgetTest, RestsInProportionToTheWorkAndSpacesThoseWhoWait) {
  constexpr double kCores = 1e-6;
  AuditBudget budget(kCores);
  const Clock::time_point start = Clock::now();
  EXPECT_LE(budget.Turn(), start);
  const Clock::duration took = budget.Charge([] { EXPECT_EQ(Bitset(1 << 24).Count(), 0); });
  const Clock::time_point turn = budget.Turn();
  EXPECT_GT(turn - start, took / kCores - std::chrono::seconds(6));
  EXPECT_GT(budget.Turn(), turn);
}

// Queries with one neighbour each. A share `hard` of them misses it at the lowest rung, and half as
// many at each rung above.
class CurveTest : public testing::Test {
 protected:
  Climb Draw(double hard) {
    const double luck = random_.Below(1 << 30) / static_cast<double>(1 << 30);
    Climb climb = {.kth_distance = 1};
    for (size_t r = 0; r < kRungs; ++r) {
      climb.misses[r] = luck < hard / (1 << r) ? 1 : 0;
      climb.costs[r] = hard * (1 << r);
    }
    return climb;
  }
  void AddStored(int count, double hard) {
    while (count-- > 0) curve_.stored.Add(Draw(hard));
  }
  void AddLive(int count, double hard) {
    while (count-- > 0) curve_.AddLive(Draw(hard));
  }
  // The scale for a recall of 0.95, over the least that such queries need.
  double Surplus(double hard) const {
    return LevelFor(curve_.Predict().value_or(Forecast()).misses, {}, 0.95F).scale /
           (EffortLevel::kMinScale * hard / 0.05);
  }

  Random random_{1};
  RecallCurve curve_;
};

TEST(LevelTest, InterpolatesAndEndsInAScan) {
  Misses misses;
  for (size_t r = 0; r < kRungs; ++r) misses[r] = 0.4F / (1 << r);
  EXPECT_EQ(LevelFor(misses, {}, 0.5F).scale, EffortLevel::kMinScale);
  EXPECT_NEAR(LevelFor(misses, {}, 0.96F).scale, 10.25 * EffortLevel::kMinScale, 0.015);
  EXPECT_GT(LevelFor(misses, {}, 0.9999F).scale, EffortLevel::kMaxScale);
  EXPECT_EQ(CautiousLevel(0.5F).scale, 1);
  EXPECT_GT(CautiousLevel(0.99F).scale, 2);
  EXPECT_GT(CautiousLevel(1).scale, EffortLevel::kMaxScale);
}

TEST_F(CurveTest, TheMarginShrinksAsQueriesCome) {
  EXPECT_FALSE(curve_.Predict());
  AddStored(128, 0.4);
  const double first = Surplus(0.4);
  AddLive(4'000, 0.4);
  EXPECT_GT(Surplus(0.4), 0.95);
  EXPECT_LT(Surplus(0.4), std::min(first, 1.25));
}

TEST_F(CurveTest, FollowsHarderTrafficAtOnceAndReturnsAfterIt) {
  AddStored(2'000, 0.2);
  AddLive(4'096, 0.2);
  AddLive(128, 1.6);
  EXPECT_GT(Surplus(1.6), 0.9);
  AddLive(128, 0.2);
  EXPECT_GT(Surplus(0.2), 3) << "a short lull";
  AddLive(1'000, 0.2);
  EXPECT_LT(Surplus(0.2), 1.3);
}

TEST_F(CurveTest, TheCostIsThatOfTheLatestTrafficAtItsLevel) {
  AddStored(2'000, 0.2);
  AddLive(1'000, 1.6);
  const Forecast forecast = curve_.Predict().value_or(Forecast());
  const EffortLevel level = LevelFor(forecast.misses, forecast.costs, 0.95F);
  EXPECT_NEAR(level.cost / (1.6 * level.scale / EffortLevel::kMinScale), 1, 0.1);
}

TEST_F(CurveTest, TrivialTrafficKeepsMostOfTheEffort) {
  AddStored(2'000, 0.8);
  AddLive(4'096, 0);
  EXPECT_GT(Surplus(0.8), 0.5);
}

TEST_F(CurveTest, HardTrafficIsRememberedAcrossANewGraph) {
  AddStored(500, 0.2);
  AddLive(1'000, 1.6);
  curve_.Outdate();
  AddStored(2'000, 0.2);
  EXPECT_GT(Surplus(1.6), 0.8);
  AddLive(512, 0.2);
  EXPECT_LT(Surplus(0.2), 1.3);
}

}  // namespace
}  // namespace sixhop
