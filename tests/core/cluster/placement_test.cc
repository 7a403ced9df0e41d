#include "core/cluster/placement.h"

#include <set>

#include "core/engine/footprint.h"
#include "tests/support/engine/must.h"

namespace sixhop::test {
namespace {

using namespace cluster;  // NOLINT(google-build-using-namespace)

constexpr auto kRefused = absl::StatusCode::kFailedPrecondition;
constexpr uint64_t kPoints = 1'000;
using Counts = std::map<std::string, int>;

class Placing : public testing::Test, public Peers {
 protected:
  Placing() {
    for (const char* node : {"a", "b", "c"}) map_.nodes[node];
  }

  std::shared_ptr<const NodeReport> Report(const std::string& node) const override {
    NodeReport report = {.up = !down_.contains(node), .spare_bytes = spare_bytes_};
    for (const uint32_t shard : {0, 1}) {
      report.replicas[{1, shard}] = {ReplicaState::kFollowing, node == furthest_ ? 9U : 1U,
                                     kPoints};
    }
    return std::make_shared<NodeReport>(report);
  }
  absl::Status Copy(const std::string& /*node*/, ShardKey /*key*/,
                    const BackupConsumer& /*consume*/,
                    const Cancellation& /*cancellation*/) override {
    return absl::UnimplementedError("");
  }

  absl::Status Add(CollectionId id, const Layout& layout) {
    return AddCollection(map_, *this, id, {"c" + std::to_string(id)}, layout);
  }
  Counts Held() const {
    Counts counts;
    map_.ForEachShard([&](ShardKey, const CollectionEntry&, const Placement& placement) {
      for (const std::string& node : std::set(placement.nodes.begin(), placement.nodes.end())) {
        ++counts[node];
      }
    });
    return counts;
  }
  void Finish(const PlannedMoves& moves) {
    for (const auto& [key, move] : Must(moves)) FinishMove(map_, key, move.to);
  }

  ClusterMap map_;
  std::set<std::string> down_;
  std::string furthest_;
  int64_t spare_bytes_ = 0;
};

TEST_F(Placing, SpreadsEachCollectionAndThenTheWhole) {
  Must(Add(1, {1, 2}));
  Must(Add(2, {3, 1}));
  EXPECT_EQ(Held(), (Counts{{"a", 2}, {"b", 2}, {"c", 1}}));
  Must(Add(3, {1, 1}));
  Must(Add(4, {6, 2}));
  EXPECT_EQ(Held(), (Counts{{"a", 6}, {"b", 6}, {"c", 6}}));
}

TEST_F(Placing, UsesANodeThatIsDownOnlyIfItMust) {
  down_ = {"a"};
  Must(Add(1, {2, 2}));
  EXPECT_EQ(Held(), (Counts{{"b", 2}, {"c", 2}}));
  Must(Add(2, {1, 3}));
  EXPECT_EQ(Held()["a"], 1);
}

TEST_F(Placing, RefusesLayoutsThatCannotBe) {
  EXPECT_TRUE(Fails(Add(1, {1, 4}), kRefused, {"4 replicas", "start another node"}));
  EXPECT_TRUE(Fails(Add(2, {0, 1}), kInvalid, {"shards"}));
  EXPECT_TRUE(Fails(Add(3, {257, 1}), kInvalid, {"shards"}));
  EXPECT_TRUE(Fails(Add(4, {1, 0}), kInvalid, {"replicas"}));
}

TEST_F(Placing, FewerReplicasKeepTheFurthestThatIsUp) {
  Must(Add(1, {1, 3}));
  furthest_ = "c";
  down_ = {"a"};
  Must(SetReplicas(map_, *this, 1, 2));
  EXPECT_EQ(Held(), (Counts{{"b", 1}, {"c", 1}}));
  Must(SetReplicas(map_, *this, 1, 1));
  EXPECT_EQ(Held(), (Counts{{"c", 1}}));
  Must(SetReplicas(map_, *this, 1, 2));
  down_ = {"a", "b", "c"};
  EXPECT_TRUE(Fails(SetReplicas(map_, *this, 1, 1), kRefused, {"whole"}));
}

TEST_F(Placing, NewOptionsMustFitAllOfANodesReplicasTogether) {
  const CollectionConfig config = {"c", 64, Metric::kL2};
  Must(AddCollection(map_, *this, 1, config, {2, 2}));
  ASSERT_EQ(Held(), (Counts{{"a", 2}, {"b", 1}, {"c", 1}}));
  const auto set = [&](const CollectionOptions& options) -> absl::Status {
    ClusterMap map = map_;
    SIXHOP_RETURN_IF_ERROR(SetOptions(map, *this, 1, options));
    EXPECT_EQ(map.collections[1].config.options, options);
    return absl::OkStatus();
  };
  const CollectionOptions larger = {.lsh = true};
  spare_bytes_ = static_cast<int64_t>(2 * kPoints * AddedBytesPerVector(config, larger));
  Must(set(larger));
  --spare_bytes_;
  EXPECT_TRUE(Fails(set(larger), absl::StatusCode::kResourceExhausted, {"node \"a\""}));
  down_ = {"a"};
  Must(set(larger));
  spare_bytes_ = -1;
  Must(set({.memory = Memory::kCompact}));
  EXPECT_TRUE(Fails(set({.m = 0}), kInvalid));
}

TEST_F(Placing, AMoveKeepsTheOldReplicaUntilItEnds) {
  Must(Add(1, {1, 2}));
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 0}, {"", "c"}), kInvalid, {"several replicas"}));
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 1}, {"a", "c"}), kInvalid, {"shard"}));
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 0}, {"a", "b"}), kRefused, {"already"}));
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 0}, {"c", "a"}), kRefused, {"is not on"}));
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 0}, {"a", "d"}), kNotFound));
  const PlannedMoves moves = MoveShard(map_, {1, 0}, {"a", "c"});
  EXPECT_EQ(Held().size(), 3);
  EXPECT_TRUE(Fails(MoveShard(map_, {1, 0}, {"b", "c"}), kRefused, {"is moving"}));
  FinishMove(map_, {1, 0}, "b");
  EXPECT_EQ(Held().size(), 3);
  Finish(moves);
  EXPECT_EQ(Held(), (Counts{{"b", 1}, {"c", 1}}));
}

TEST_F(Placing, ANewNodeGetsItsShareAndGivesItBack) {
  Must(Add(1, {6, 2}));
  for (CollectionId id = 2; id < 14; ++id) Must(Add(id, {1, 1}));
  map_.nodes["d"];
  Finish(AddNode(map_, "d"));
  EXPECT_EQ(Held(), (Counts{{"a", 6}, {"b", 6}, {"c", 6}, {"d", 6}}));
  EXPECT_TRUE(Must(AddNode(map_, "d")).empty());

  const PlannedMoves moves = RetireNode(map_, *this, "d");
  EXPECT_EQ(map_.nodes["d"].state, NodeState::kRetiring);
  Finish(moves);
  EXPECT_EQ(map_.nodes["d"].state, NodeState::kRetired);
  for (const char* node : {"a", "b", "c"}) EXPECT_NEAR(Held()[node], 8, 1);
}

TEST_F(Placing, RetiringTheTargetCallsAMoveOff) {
  Must(Add(1, {1, 1}));
  EXPECT_EQ(Must(RetireNode(map_, *this, "a")).at(0).move.to, "b");
  const PlannedMoves again = RetireNode(map_, *this, "b");
  EXPECT_EQ(map_.nodes["b"].state, NodeState::kRetired);
  Finish(again);
  EXPECT_EQ(Held(), (Counts{{"c", 1}}));
  EXPECT_TRUE(Fails(RetireNode(map_, *this, "c"), kRefused, {"too few active nodes"}));
}

}  // namespace
}  // namespace sixhop::test
