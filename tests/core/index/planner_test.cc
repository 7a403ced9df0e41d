#include "core/search/planner.h"

#include <gtest/gtest.h>

namespace sixhop {
namespace {

Census Million(uint64_t matches = 1'000'000) {
  return {.vectors = 1'000'000,
          .matches = matches,
          .graph_threshold = 10'000,
          .has_graph = true,
          .filtered = matches < 1'000'000};
}

TEST(PlannerTest, ScansFewMatchesAndWalksMany) {
  EXPECT_EQ(PlanSearch(Million(), {}, 10).plan, Plan::kWalk);
  EXPECT_EQ(PlanSearch(Million(500'000), {}, 10).plan, Plan::kFilteredWalk);
  EXPECT_EQ(PlanSearch(Million(5'000), {}, 10).plan, Plan::kScan);
  EXPECT_EQ(PlanSearch(Million(), {.exact = true}, 10).plan, Plan::kExact);
}

TEST(PlannerTest, AFilteredWalkGivesUpLongBeforeItCostsAScan) {
  EXPECT_LT(PlanSearch(Million(500'000), {}, 10).effort.max_scores, 100'000);
  EXPECT_LT(PlanSearch(Million(100'000), {}, 10).effort.max_scores, 1'000) << "its probe";
}

TEST(PlannerTest, ACostlyFilteredWalkDependsOnAProbe) {
  Census census = Million(30'000);
  census.vectors = 60'000;
  census.level = {0.5F, /*measured=*/true};
  EXPECT_TRUE(PlanSearch(census, {}, 100).probe);
  census.local_share = 0.5;
  EXPECT_EQ(PlanSearch(census, {}, 100).plan, Plan::kFilteredWalk);
  census.local_share = 0.1;
  EXPECT_EQ(PlanSearch(census, {}, 100).plan, Plan::kScan);
}

TEST(PlannerTest, GleansMatchesThatLieAmongManyNodes) {
  Census census = Million(100'000);
  EXPECT_FALSE(PlanSearch(census, {}, 10).gleaning);
  EXPECT_TRUE(PlanSearch(census, {}, 100).gleaning);
  EXPECT_FALSE(PlanSearch(census, {.ef = 100}, 100).gleaning);
  EXPECT_FALSE(PlanSearch(census, {.max_distance = 1}, 100).gleaning);
  EXPECT_FALSE(PlanSearch(Million(500'000), {}, 1'000).gleaning);
  census.local_share = 0.03;
  EXPECT_EQ(PlanSearch(census, {}, 100).plan, Plan::kScan);
}

TEST(PlannerTest, ScansWhereWalksWereFoundToCostMore) {
  for (Census census : {Million(), Million(500'000)}) {
    census.level = {.measured = true, .cost = 900'000};
    EXPECT_NE(PlanSearch(census, {}, 10).plan, Plan::kScan);
    census.level.cost = 1'100'000;
    EXPECT_EQ(PlanSearch(census, {}, 10).plan, Plan::kScan);
  }
}

TEST(PlannerTest, ScansBelowTheThresholdAndWithoutAGraph) {
  Census census = Million();
  census.graph_threshold = 2'000'000;
  EXPECT_EQ(PlanSearch(census, {}, 10).plan, Plan::kScan);
  EXPECT_EQ(PlanSearch(census, {.ef = 50}, 10).plan, Plan::kWalk);
  census.has_graph = false;
  EXPECT_EQ(PlanSearch(census, {.ef = 50}, 10).plan, Plan::kScan);
}

TEST(PlannerTest, AFixedPoolHoldsAtLeastKAndHasNoMargin) {
  const Effort effort = PlanSearch(Million(), {.ef = 5}, 40).effort;
  EXPECT_EQ(effort.ef, 40);
  EXPECT_EQ(effort.margin, 0);
}

TEST(PlannerTest, EffortGrowsWithTheLevelFromBelowKToAScan) {
  Census census = Million();
  census.level = {EffortLevel::kMinScale, /*measured=*/true};
  Effort before = PlanSearch(census, {}, 100).effort;
  EXPECT_LT(before.breadth, 50);
  while ((census.level.scale *= 1.1F) < 16) {
    const Effort effort = PlanSearch(census, {}, 100).effort;
    EXPECT_GE(effort.ef, before.ef);
    EXPECT_GT(effort.breadth, before.breadth - 1);
    EXPECT_GT(effort.margin, before.margin);
    before = effort;
  }
  census.level.scale = 2 * EffortLevel::kMaxScale;
  EXPECT_EQ(PlanSearch(census, {}, 100).plan, Plan::kScan);
}

}  // namespace
}  // namespace sixhop
