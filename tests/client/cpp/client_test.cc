// What the client adds to the API: splitting, paging, deadlines and messages. The end-to-end tests
// of the CLI run its plain calls against the real server.
#include "client/cpp/client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <map>
#include <mutex>
#include <numeric>

#include "client/cpp/wire.h"
#include "sixhop/v1/collection.pb.h"
#include "sixhop/v1/point.pb.h"
#include "sixhop/v1/search.pb.h"
#include "tests/client/cpp/fake_server.h"

namespace sixhop::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::chrono_literals;

std::vector<std::string> Numbered(size_t count) {
  std::vector<std::string> ids(count);
  for (size_t i = 0; i < count; ++i) ids[i] = std::to_string(i);
  return ids;
}

std::vector<float> Ascending(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

std::string Message(const absl::Status& status) { return std::string(status.message()); }

class ClientTest : public testing::Test {
 protected:
  static constexpr size_t kRequestBytes = 4096;

  // Stores one-component vectors, and refuses the id "bad" as the server would.
  void ServeUpserts() {
    server_.On<v1::UpsertRequest, v1::UpsertResponse>(
        "sixhop.v1.PointService/Upsert", [this](const auto& request, auto& reply) {
          EXPECT_LE(request.ByteSizeLong(), kRequestBytes);
          const auto& ids = request.columns().ids();
          if (const auto bad = std::find(ids.begin(), ids.end(), "bad"); bad != ids.end()) {
            return absl::InvalidArgumentError("row " + std::to_string(bad - ids.begin()) + ": bad");
          }
          const std::vector<float> values = ReadVector(request.columns().vectors());
          const std::lock_guard lock(mutex_);
          for (int i = 0; i < ids.size(); ++i) stored_[ids[i]] = values.at(i);
          reply.set_changed(ids.size());
          return absl::OkStatus();
        });
  }

  std::mutex mutex_;
  std::map<std::string, float> stored_;
  FakeServer server_;
  Client client_{server_.address(), {.request_bytes = kRequestBytes}};
};

TEST_F(ClientTest, HealthFollowsTheServingStatus) {
  for (const char state : {1, 2}) {
    server_.OnBytes("grpc.health.v1.Health/Check", [state](const auto&, std::string& reply) {
      reply = {'\x08', state};
      return absl::OkStatus();
    });
    EXPECT_EQ(client_.Health().ok(), state == 1);
  }
}

TEST_F(ClientTest, NamesTheAddressAtWhichNoServerAnswers) {
  const std::string address = FakeServer().address();
  const absl::Status status = Client(address).Health();
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_THAT(Message(status), HasSubstr("no server answers at " + address));
}

TEST_F(ClientTest, RefusesAnAddressThatIsNotHostAndPort) {
  const std::string port = server_.address().substr(server_.address().find(':') + 1);
  for (const std::string& address :
       {":" + port, "127.0.0.1:" + std::to_string(std::stoi(port) + 65'536),
        "ipv4:///" + server_.address()}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Client(address).Health())) << address;
  }
}

TEST_F(ClientTest, RequestEndsAtItsDeadline) {
  const auto release = std::make_shared<std::latch>(1);
  server_.OnBytes("sixhop.v1.PointService/Count", [release](const auto&, auto&) {
    release->wait();
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsDeadlineExceeded(client_.WithTimeout(50ms).Count("c").status()));
  release->count_down();
  EXPECT_TRUE(client_.Count("c").ok());
}

TEST_F(ClientTest, LargeUpsertIsSplitAndTheLastOfAnIdWins) {
  ServeUpserts();
  std::vector<std::string> ids = Numbered(3000);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = ids[i % 100];
  ASSERT_TRUE(client_.Upsert("c", ids, Ascending(3000)).ok());
  const std::lock_guard lock(mutex_);
  ASSERT_EQ(stored_.size(), 100);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(stored_[std::to_string(i)], 2900 + i);
}

TEST_F(ClientTest, FailedLargeUpsertNamesTheCallersRowAndWhatWentIn) {
  ServeUpserts();
  std::vector<std::string> ids = Numbered(3000);
  ids[1234] = "bad";
  const absl::Status status = client_.Upsert("c", ids, Ascending(3000)).status();
  const std::lock_guard lock(mutex_);
  EXPECT_EQ(status, absl::InvalidArgumentError("row 1234: bad; " + std::to_string(stored_.size()) +
                                               " of 3000 points went in"));
}

TEST_F(ClientTest, RefusesBadInputWithoutAsking) {
  EXPECT_EQ(client_.Upsert("c", std::vector<PointView>{{"a"}, {"\xff"}}).status(),
            absl::InvalidArgumentError("row 1: id is not valid UTF-8"));
  EXPECT_TRUE(absl::IsInvalidArgument(client_.Upsert("c", Numbered(2), Ascending(5)).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(
      client_.Upsert("c", Numbered(2), Ascending(4), Numbered(1)).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(client_.SearchBatch("c", Ascending(5), 2).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(client_.SearchBatch("c", Ascending(5), 0).status()));
}

TEST_F(ClientTest, BatchKeepsItsOrderAndPointsWithoutAVector) {
  server_.On<v1::BatchRequest, v1::BatchResponse>(
      "sixhop.v1.PointService/Batch", [](const auto& request, auto& reply) {
        EXPECT_EQ(request.operations(0).delete_().filter(), R"({"a":1})");
        const v1::UpsertRequest& upsert = request.operations(1).upsert();
        EXPECT_EQ(upsert.mode(), v1::UPSERT_MODE_INSERT_ONLY);
        EXPECT_THAT(ReadVector(upsert.points(0).vector()), ElementsAre(0, 1));
        EXPECT_FALSE(upsert.points(1).has_vector());
        EXPECT_EQ(upsert.points(1).payload(), "{}");
        EXPECT_TRUE(request.operations(2).update_payload().all());
        EXPECT_EQ(request.operations(2).update_payload().patch(), R"({"b":2})");
        for (const int changed : {7, 2, 9}) reply.add_changed(changed);
        return absl::OkStatus();
      });
  const std::vector<float> vector = Ascending(2);
  const std::vector<Operation> operations = {
      DeleteOperation{{.filter = R"({"a":1})"}},
      UpsertOperation{{{"x", vector}, {"y", {}, "{}"}}, UpsertMode::kInsertOnly},
      UpdatePayloadOperation{{.all = true}, R"({"b":2})"}};
  EXPECT_THAT(client_.Batch("c", operations).value(), ElementsAre(7, 2, 9));
}

TEST_F(ClientTest, GetAsksAgainForWhatRemains) {
  server_.On<v1::GetRequest, v1::GetResponse>(
      "sixhop.v1.PointService/Get", [](const auto& request, auto& reply) {
        const int answered = std::min(request.ids_size(), 700);
        for (int i = 0; i < answered; ++i) {
          if (request.ids(i) != "7") reply.add_points()->set_id(request.ids(i));
        }
        reply.set_remaining(request.ids_size() - answered);
        return absl::OkStatus();
      });
  std::vector<std::string> expected = Numbered(5000);
  const std::vector<Point> points = client_.Get("c", expected).value();
  std::erase(expected, "7");
  EXPECT_TRUE(std::ranges::equal(points, expected, {}, &Point::id));
}

TEST_F(ClientTest, ScrollFollowsPagesUpToItsLimit) {
  server_.On<v1::ScrollRequest, v1::ScrollResponse>(
      "sixhop.v1.PointService/Scroll", [](const auto& request, auto& reply) {
        char id = request.after().empty() ? '`' : request.after()[0];
        for (uint32_t i = 0; i < std::min(request.limit(), 3U) && id < 'h'; ++i) {
          reply.add_points()->set_id(std::string(1, ++id));
        }
        if (id < 'h') reply.set_next_after(std::string(1, id));
        return absl::OkStatus();
      });
  const auto scroll = [&](const ScrollOptions& options) {
    std::string ids;
    const auto collect = [&](const std::vector<Point>& page) {
      for (const Point& point : page) ids += point.id;
      return absl::OkStatus();
    };
    EXPECT_TRUE(client_.Scroll("c", options, collect).ok());
    return ids;
  };
  EXPECT_EQ(scroll({}), "abcdefgh");
  EXPECT_EQ(scroll({.after = "b", .limit = 4}), "cdef");
  EXPECT_EQ(client_.Scroll("c", {}, [](const auto&) { return absl::CancelledError("stop"); }),
            absl::CancelledError("stop"));
}

TEST_F(ClientTest, ListFollowsPages) {
  server_.On<v1::ListRequest, v1::ListResponse>(
      "sixhop.v1.CollectionService/List", [](const auto& request, auto& reply) {
        reply.add_collections()->set_name(request.after() + "a");
        if (request.after() != "aa") reply.set_next_after(request.after() + "a");
        return absl::OkStatus();
      });
  const std::vector<CollectionInfo> collections = client_.ListCollections().value();
  ASSERT_EQ(collections.size(), 3);
  EXPECT_EQ(collections.back().name, "aaa");
}

TEST_F(ClientTest, WaitIndexedEndsAtItsLimitOrAFailure) {
  server_.On<v1::CollectionServiceGetRequest, v1::CollectionServiceGetResponse>(
      "sixhop.v1.CollectionService/Get", [](const auto& request, auto& reply) {
        reply.mutable_collection()->set_state(
            request.name() == "broken" ? v1::COLLECTION_STATE_FAILED : v1::COLLECTION_STATE_READY);
        return absl::OkStatus();
      });
  EXPECT_TRUE(absl::IsDeadlineExceeded(client_.WaitIndexed("busy", 20ms).status()));
  EXPECT_TRUE(absl::IsDataLoss(client_.WaitIndexed("broken").status()));
}

TEST_F(ClientTest, SearchBatchHalvesRequestsWhoseReplyIsTooLarge) {
  server_.On<v1::SearchBatchRequest, v1::SearchBatchResponse>(
      "sixhop.v1.SearchService/SearchBatch", [](const auto& request, auto& reply) {
        const std::vector<float> queries = ReadVector(request.vectors());
        if (queries.size() > 300) return absl::ResourceExhaustedError("too large");
        for (size_t row = 0; row < queries.size(); ++row) {
          if (queries[row] < 0) return absl::InvalidArgumentError("row " + std::to_string(row));
          reply.add_results()->add_hits()->set_distance(queries[row]);
        }
        return absl::OkStatus();
      });
  std::vector<float> queries = Ascending(2500);
  EXPECT_TRUE(std::ranges::equal(client_.SearchBatch("c", queries, 1).value(), queries, {},
                                 [](const SearchResult& r) { return r.hits.at(0).distance; }));
  queries[2000] = -1;
  EXPECT_EQ(client_.SearchBatch("c", queries, 1).status(), absl::InvalidArgumentError("row 2000"));
}

TEST_F(ClientTest, TakesRepliesPastTheStockLimit) {
  constexpr size_t kBytes = size_t{6} << 20;
  server_.On<v1::SearchRequest, v1::SearchResponse>(
      "sixhop.v1.SearchService/Search", [=](const auto& request, auto& reply) {
        EXPECT_GT(request.options().max_reply_bytes(), kBytes);
        reply.add_hits()->mutable_payload()->resize(kBytes, ' ');
        reply.mutable_diagnostics()->set_plan(v1::PLAN_FILTERED_WALK);
        return absl::OkStatus();
      });
  const SearchResult result = client_.SearchById("c", "a").value();
  EXPECT_EQ(result.hits.at(0).payload.size(), kBytes);
  EXPECT_EQ(result.diagnostics.value().plan, "filtered_walk");
}

}  // namespace
}  // namespace sixhop::client
