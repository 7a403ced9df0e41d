#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/vectors/centre.h"
#include "core/vectors/scorer.h"
#include "tests/core/index/tables.h"

namespace sixhop {
namespace {

TEST(ScorerTest, ScoresStayWithinTheirStatedError) {
  constexpr size_t kCount = 400;
  for (const Metric metric : {Metric::kL2, Metric::kCosine, Metric::kDot}) {
    for (const size_t dimension : {3, 100, 384}) {
      for (const float mean : {0.0F, 4.0F}) {
        std::mt19937 random(dimension);
        const VectorTable table = NormalTable(metric, kCount, dimension, random, mean);
        const std::vector<float> query = NormalVector(dimension, random, mean);
        Scorer coarse;
        Scorer fine;
        coarse.Aim(table, query);
        fine.Aim(table, query);
        fine.Refine();
        size_t outside = 0;
        for (Slot slot = 0; slot < kCount; ++slot) {
          const float score = fine.Score(slot);
          outside += std::abs(coarse.Score(slot) - score) > coarse.Error(score, slot) ? 1 : 0;
          EXPECT_NEAR(fine.ScoreOf(fine.Distance(slot)), score, 1e-5 * std::abs(score));
        }
        EXPECT_LE(outside, kCount / 50)
            << static_cast<int>(metric) << ' ' << dimension << ' ' << mean;
        EXPECT_EQ(coarse.counts().code, kCount);
        EXPECT_EQ(fine.counts().exact, 2 * kCount);
      }
    }
  }
}

TEST(CentreTest, FollowsTheDataButNotItsOutliers) {
  std::mt19937 random(1);
  VectorTable table = NormalTable(Metric::kL2, 300, 16, random, 50);
  table.Put(7, std::vector<float>(16, 1e9F));
  std::vector<Slot> slots(table.size());
  std::ranges::iota(slots, 0);
  const std::optional<std::vector<float>> centre = FindBetterCentre(table, slots);
  ASSERT_TRUE(centre.has_value());
  for (const float component : *centre) EXPECT_NEAR(component, 50, 0.5);
  const VectorTable centred(std::make_shared<Codebook>(Metric::kL2, *centre), table.originals(),
                            false);
  EXPECT_FALSE(FindBetterCentre(centred, slots).has_value());
}

}  // namespace
}  // namespace sixhop
