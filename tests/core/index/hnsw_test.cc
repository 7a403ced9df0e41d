#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/hnsw/gleaner.h"
#include "core/hnsw/linker.h"
#include "core/hnsw/pool.h"
#include "core/hnsw/reach.h"
#include "core/hnsw/sweep.h"
#include "tests/core/index/tables.h"

namespace sixhop {
namespace {

TEST(PoolTest, KeepsTheBestInOrderAndExpandsEachOnce) {
  std::mt19937 random(1);
  Pool pool;
  pool.Restart(20);
  std::set<std::pair<float, Slot>> model;
  std::set<Slot> expanded;
  for (Slot slot = 0; slot < 300; ++slot) {
    const float score = std::normal_distribution<float>()(random);
    pool.Insert(score, slot);
    model.emplace(score, slot);
    if (model.size() > 20) model.erase(std::prev(model.end()));
    ASSERT_EQ(pool.size(), model.size());
    size_t rank = 0;
    for (const auto& entry : model) {
      ASSERT_EQ(std::pair(pool.score(rank), pool.slot(rank)), entry);
      ++rank;
    }
    if (slot % 3 != 0) continue;
    const auto next =
        std::ranges::find_if(model, [&](auto e) { return !expanded.count(e.second); });
    ASSERT_EQ(pool.has_next(), next != model.end());
    if (next == model.end()) continue;
    ASSERT_EQ(pool.Expand(), next->second);
    expanded.insert(next->second);
  }
}

class GraphTest : public testing::Test {
 protected:
  static constexpr size_t kCount = 600;

  // By default in one task, which gives the same graph in every run.
  void LinkAll(size_t nodes_per_task = kCount) {
    ASSERT_TRUE(graph_.Grow(kCount).ok());
    threads_.ParallelFor(kCount, nodes_per_task, [&](size_t slot) { linker_.Insert(slot); });
    ConnectUnreachable(linker_);
  }

  void SweepAndRelink(const Bitset& dead) {
    std::vector<Slot> to_relink;
    Sweep(linker_, dead, threads_, to_relink);
    for (const Slot node : to_relink) linker_.Relink(node);
  }

  // Checks the invariants, and returns the number of nodes.
  static size_t Check(const Graph& graph) {
    size_t nodes = 0;
    for (Slot node = 0; node < graph.size(); ++node) {
      if (graph.role(node) != Graph::Role::kNode) continue;
      ++nodes;
      EXPECT_LE(graph.level(node), graph.level(graph.entry()));
      for (int layer = 0; layer <= graph.level(node); ++layer) {
        std::set<Slot> targets = {node};
        graph.links(node, layer).ForEach([&](Link link) {
          EXPECT_TRUE(targets.insert(link.target()).second);
          EXPECT_EQ(graph.role(link.target()), Graph::Role::kNode);
          EXPECT_GE(graph.level(link.target()), layer);
        });
      }
    }
    EXPECT_EQ(FindReachable(graph).Count(), nodes);
    return nodes;
  }

  // Brings the walker to the base layer, on its way to a stored vector.
  void Descend(Slot towards) {
    std::vector<float> buffer;
    scorer_.Aim(vectors_, vectors_.original(towards, buffer));
    walker_.Start(graph_, graph_.entry(), kCount, scorer_);
    walker_.DescendTo(0, 1, 0);
  }

  Scorer scorer_;
  Walker walker_;
  std::mt19937 random_{1};
  VectorTable vectors_ = NormalTable(Metric::kL2, kCount, 12, random_);
  Graph graph_{4};
  Linker linker_{graph_, vectors_, 32};
  ThreadPool threads_{2};
};

TEST_F(GraphTest, SweepsKeepTheInvariantsDownToNothing) {
  LinkAll(/*nodes_per_task=*/8);
  EXPECT_EQ(Check(graph_), kCount);
  for (size_t left = kCount; left > 0;) {
    Bitset dead(kCount);
    dead.Set(graph_.entry());
    for (Slot slot = 0; slot < kCount; ++slot) {
      if (graph_.role(slot) == Graph::Role::kNode && random_() % 3 == 0) dead.Set(slot);
    }
    SweepAndRelink(dead);
    ConnectUnreachable(linker_);
    left -= dead.Count();
    ASSERT_EQ(Check(graph_), left);
  }
  EXPECT_EQ(graph_.entry(), kNoSlot);
}

TEST_F(GraphTest, ADeadNodeStaysUntilItsLastCopyGoes) {
  std::vector<float> buffer;
  for (const Slot copy : {400, 500}) vectors_.Put(copy, vectors_.original(3, buffer));
  LinkAll();
  EXPECT_EQ(Check(graph_), kCount - 2);
  Bitset dead(kCount);
  dead.Set(3);
  dead.Set(500);
  SweepAndRelink(dead);
  EXPECT_EQ(graph_.role(3), Graph::Role::kNode);
  EXPECT_EQ(graph_.next_copy(3), 400);
  EXPECT_EQ(graph_.next_copy(400), kNoSlot);
  dead.Set(400);
  SweepAndRelink(dead);
  EXPECT_EQ(graph_.role(3), Graph::Role::kAbsent);
}

TEST_F(GraphTest, AWalkThatGaveUpResumesAndScoresEachNodeOnce) {
  LinkAll();
  Descend(0);
  const size_t seeds = walker_.pool().size();
  const uint64_t before = scorer_.counts().code;
  Effort effort = {.ef = kCount, .capacity = kCount, .max_scores = 100};
  EXPECT_FALSE(walker_.Walk(0, effort));
  EXPECT_EQ(walker_.pool().size(), walker_.met().size());
  effort.max_scores = kCount;
  EXPECT_TRUE(walker_.Resume(effort));
  EXPECT_EQ(walker_.pool().size(), kCount);
  EXPECT_EQ(scorer_.counts().code - before, kCount - seeds);
}

TEST_F(GraphTest, GleaningFindsTheMatchesThatAWalkLeaves) {
  constexpr uint32_t kHits = 5;
  constexpr size_t kQueries = 50;
  LinkAll();
  Bitset slots(kCount);
  for (Slot slot = 0; slot < kCount; slot += 10) slots.Set(slot);
  Gleaner gleaner;
  Gleaning gleaning = {
      .k = kHits, .glance_rank = 3 * kHits, .capacity = kCount, .max_scores = kCount};
  size_t walked = 0;
  size_t gleaned = 0;
  for (Slot query = 0; query < kQueries; ++query) {
    Descend(query);
    walker_.Walk(0, {.ef = 12, .capacity = kCount, .remember = true});
    const std::set<Slot> met(walker_.met().begin(), walker_.met().end());
    ASSERT_TRUE(gleaner.Glean(walker_, graph_, scorer_, {&slots}, gleaning));
    std::vector<Slot> truth = slots.Members();
    std::ranges::sort(truth, {}, [&](Slot slot) { return scorer_.Score(slot); });
    truth.resize(kHits);
    for (size_t i = 0; i < kHits; ++i) {
      ASSERT_TRUE(slots.Test(gleaner.pool().slot(i)));
      walked += met.count(truth[i]);
      gleaned += std::ranges::count(truth, gleaner.pool().slot(i));
    }
  }
  EXPECT_LT(walked, 0.75 * kHits * kQueries);
  EXPECT_GT(gleaned, 0.88 * kHits * kQueries);
  gleaning.max_scores = 10;
  EXPECT_FALSE(gleaner.Glean(walker_, graph_, scorer_, {&slots}, gleaning));
}

TEST_F(GraphTest, RenumberingKeepsEveryLink) {
  LinkAll();
  std::vector<Slot> reversed(kCount);
  for (Slot slot = 0; slot < kCount; ++slot) reversed[slot] = kCount - 1 - slot;
  const Graph renumbered = graph_.Renumbered(reversed, reversed).value();
  EXPECT_EQ(Check(renumbered), kCount);
  for (Slot slot = 0; slot < kCount; ++slot) {
    size_t i = 0;
    graph_.links(slot, 0).ForEach([&](Link link) {
      const Link moved = renumbered.links(reversed[slot], 0)[i++];
      EXPECT_EQ(moved.target(), reversed[link.target()]);
      EXPECT_EQ(moved.anchor(), link.anchor());
    });
  }
}

}  // namespace
}  // namespace sixhop
