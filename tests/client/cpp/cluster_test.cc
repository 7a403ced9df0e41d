// The client's side of a cluster, against fake nodes.
#include "client/cpp/cluster.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

#include "sixhop/v1/cluster.pb.h"
#include "tests/client/cpp/fake_server.h"

namespace sixhop::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using namespace std::chrono_literals;

constexpr char kCount[] = "sixhop.v1.PointService/Count";
constexpr char kDelete[] = "sixhop.v1.PointService/Delete";
constexpr char kDrop[] = "sixhop.v1.CollectionService/Drop";
constexpr char kExport[] = "sixhop.v1.PointService/Export";
constexpr char kList[] = "sixhop.v1.CollectionService/List";
constexpr char kToken[] = "sixhop-token";
constexpr char kRequestId[] = "sixhop-request-id";

// Answers with `failure` so many times, and then with an empty message.
void Fail(FakeServer& server, const char* method, const absl::Status& failure, int times = 1'000) {
  const auto calls = std::make_shared<std::atomic<int>>(0);
  server.OnBytes(
      method, [=](const auto&, auto&) { return ++*calls <= times ? failure : absl::OkStatus(); });
}

class ClusterTest : public testing::Test {
 protected:
  ClusterTest() {
    for (FakeServer* server : {&node_, &other_}) {
      server->SetToken("0=3,a1=5.6");
      for (const char* method : {kCount, kDelete, kDrop, kExport, kList}) {
        Fail(*server, method, absl::OkStatus());
      }
    }
  }

  // The status of one shard, whose only replica is on `node`.
  static v1::GetStatusResponse Shard(const char* node, bool moving, const char* problem = "") {
    v1::GetStatusResponse status;
    v1::ShardStatus& shard = *status.add_shards();
    shard.set_collection("docs");
    v1::ReplicaStatus& replica = *shard.add_replicas();
    replica.set_node(node);
    replica.set_state(v1::REPLICA_STATE_LOADING);
    replica.set_problem(problem);
    if (moving) {
      shard.mutable_move()->set_collection("docs");
      shard.mutable_move()->set_to_node("b");
    }
    return status;
  }

  // Answers GetStatus with each in turn.
  void Script(const std::vector<v1::GetStatusResponse>& statuses) {
    const auto calls = std::make_shared<std::atomic<size_t>>(0);
    node_.OnBytes("sixhop.v1.ClusterService/GetStatus", [=](const auto&, std::string& reply) {
      reply = statuses.at((*calls)++).SerializeAsString();
      return absl::OkStatus();
    });
  }

  std::string WaitFor(const std::vector<v1::GetStatusResponse>& statuses) {
    Script(statuses);
    const ShardMove move{.collection = "docs", .to_node = "b"};
    return std::string(WaitForMoves(client_, {&move, 1}, /*max_stall=*/0ms).message());
  }

  FakeServer node_;
  FakeServer other_;
  Client client_{node_.address()};
};

TEST_F(ClusterTest, CallsCarryTheTokenOfTheirCollection) {
  ASSERT_TRUE(client_.Count("docs").ok());
  node_.SetToken("a1=4.9");
  ASSERT_TRUE(client_.Delete("live", {}).ok());
  node_.SetToken("a1=7.0");
  ASSERT_TRUE(client_.Export("docs", "", {}, nullptr).ok());
  ASSERT_TRUE(client_.Count("docs").ok());
  ASSERT_TRUE(client_.Count("other").ok());
  EXPECT_THAT(node_.Headers(kExport, kToken), ElementsAre("0=3,a1=5.9"));
  EXPECT_THAT(node_.Headers(kCount, kToken), ElementsAre("", "0=3,a1=7.9", "0=3"));
}

TEST_F(ClusterTest, AWriteIsRepeatedUnderOneId) {
  ASSERT_TRUE(client_.Count("docs").ok());
  Fail(node_, kDelete, absl::UnavailableError("no"), 1);
  ASSERT_TRUE(client_.Delete("docs", {}).ok());
  ASSERT_TRUE(client_.Delete("docs", {}).ok());
  const std::vector<std::string> ids = node_.Headers(kDelete, kRequestId);
  ASSERT_THAT(ids, ElementsAre(SizeIs(32), ids[0], SizeIs(32)));
  EXPECT_NE(ids[2], ids[0]);
}

TEST_F(ClusterTest, TheRepeatsEndWithTheServersMessageAndDropTheToken) {
  const Client client(node_.address() + "," + FakeServer().address(), {.retry_time = 150ms});
  ASSERT_TRUE(client.Count("docs").ok());
  Fail(node_, kDelete, absl::UnavailableError("Kafka is down"));
  EXPECT_EQ(client.Delete("live", {}).status(), absl::UnavailableError("Kafka is down"));
  ASSERT_TRUE(client.Count("docs").ok());
  EXPECT_THAT(node_.Headers(kCount, kToken), ElementsAre("", ""));
}

TEST_F(ClusterTest, ALaterAttemptDoesNotVouchForAnEarlierOne) {
  Fail(node_, kDelete, absl::UnavailableError("the connection broke"));
  Fail(other_, kDelete, absl::UnavailableError("nothing was changed: Kafka is down"));
  const Client client(node_.address() + "," + other_.address(), {.retry_time = 0ms});
  EXPECT_THAT(std::string(client.Delete("docs", {}).status().message()),
              HasSubstr("another attempt may have been applied"));
  Fail(other_, kDelete, absl::UnauthenticatedError("no key"));
  EXPECT_THAT(std::string(client.Delete("docs", {}).status().message()),
              HasSubstr("another attempt may have been applied; in this one, no key"));
}

TEST_F(ClusterTest, ACallThatAStoppingNodeCancelsGoesToTheNext) {
  Fail(node_, kCount, absl::CancelledError(""));
  EXPECT_TRUE(Client(node_.address() + "," + other_.address()).Count("docs").ok());
}

TEST_F(ClusterTest, OneServerGetsAWriteAgainOnlyIfItWasBusy) {
  node_.SetToken("");
  Fail(node_, kDelete, absl::ResourceExhaustedError("the server is busy; try again"), 1);
  EXPECT_TRUE(client_.Delete("docs", {}).ok());
  Fail(node_, kDelete, absl::UnavailableError("no"));
  EXPECT_FALSE(client_.Delete("docs", {}).ok());
  EXPECT_THAT(node_.Headers(kDelete, kRequestId), ElementsAre("", "", ""));
}

TEST_F(ClusterTest, CallsGoOnToTheNextAddress) {
  const std::string by_name = "localhost" + node_.address().substr(node_.address().find(':'));
  const std::vector<std::string> addresses = {FakeServer().address(), " " + by_name};
  EXPECT_TRUE(Client(addresses).Count("docs").ok());
  EXPECT_TRUE(Client(addresses).Export("docs", "", {}, nullptr).ok());
  const Client client(addresses);
  EXPECT_TRUE(client.DropCollection("docs").ok());
  EXPECT_EQ(client.address(), by_name);
  EXPECT_TRUE(absl::IsInvalidArgument(Client(node_.address() + ",").Count("docs").status()));
}

TEST_F(ClusterTest, TheNextNodeGetsAWriteButNoChangeOfTheCatalog) {
  Fail(node_, kDelete, absl::UnavailableError("no"));
  Fail(node_, kDrop, absl::UnavailableError("no"));
  const std::vector<std::string> addresses = {node_.address(), other_.address()};
  EXPECT_TRUE(Client(addresses).Delete("docs", {}).ok());
  EXPECT_THAT(node_.Headers(kDelete, kRequestId), ElementsAre(SizeIs(32)));
  EXPECT_EQ(other_.Headers(kDelete, kRequestId), node_.Headers(kDelete, kRequestId));
  EXPECT_THAT(other_.Headers(kDelete, kToken), Each("0=3"));
  EXPECT_FALSE(Client(addresses).DropCollection("docs").ok());
  EXPECT_THAT(other_.Headers(kDrop, kToken), SizeIs(0));
}

TEST_F(ClusterTest, TheStatusJoinsItsPages) {
  v1::GetStatusResponse first = Shard("a", /*moving=*/true);
  first.set_next_after("docs");
  first.add_nodes()->set_state(v1::NODE_STATE_RETIRING);
  Script({first, Shard("c", /*moving=*/false)});
  const absl::StatusOr<ClusterStatus> status = GetClusterStatus(client_);
  ASSERT_TRUE(status.ok());
  ASSERT_THAT(status->shards, SizeIs(2));
  EXPECT_EQ(status->nodes.at(0).state, "retiring");
  EXPECT_EQ(status->shards[0].move, (ShardMove{.collection = "docs", .to_node = "b"}));
  EXPECT_EQ(status->shards[1].replicas.at(0).state, "loading");
  EXPECT_EQ(status->shards[1].replicas.at(0).lag, std::nullopt);
}

TEST_F(ClusterTest, AMoveEndsStallsOrVanishes) {
  EXPECT_EQ(WaitFor({Shard("b", true), Shard("b", false)}), "");
  EXPECT_THAT(WaitFor({Shard("b", true, "full")}), HasSubstr("has stalled: full"));
  EXPECT_THAT(WaitFor({Shard("a", true)}), HasSubstr("node b does not answer"));
  EXPECT_THAT(WaitFor({Shard("a", false)}), HasSubstr("vanished: another change"));
  EXPECT_THAT(WaitFor({v1::GetStatusResponse()}), HasSubstr("the collection was dropped"));
}

}  // namespace
}  // namespace sixhop::client
