// Requests and replies at their limits, from a client that refuses replies over 4 MiB.
#include <gmock/gmock.h>

#include "core/model/limits.h"
#include "sixhop/v1/collection.pb.h"
#include "sixhop/v1/point.pb.h"
#include "sixhop/v1/search.pb.h"
#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Sizes : public ServedFixture {
 protected:
  template <class Response>
  Response Send(const char* method, const google::protobuf::Message& request) {
    Response response;
    EXPECT_TRUE(response.ParseFromString(CallBytes(method, request.SerializeAsString()).value()));
    return response;
  }

  // Stores points with the longest ids and payloads in "c". They sort last.
  std::vector<std::string> StoreLargePoints(char count) {
    v1::UpsertRequest request;
    request.set_collection("c");
    std::vector<std::string> ids;
    for (char i = 0; i < count; ++i) {
      v1::Point& point = *request.add_points();
      point.set_id(ids.emplace_back(kMaxIdBytes, 'm' + i));
      point.mutable_vector()->mutable_values()->Resize(2, i);
      point.set_payload("{}" + std::string(kMaxPayloadBytes - 2, ' '));
    }
    EXPECT_EQ(Send<v1::UpsertResponse>(kUpsert, request).changed(), count);
    return ids;
  }
};

TEST_F(Sizes, RequestsUpTo64MiB) {
  v1::CountRequest request;
  request.set_collection("c");
  std::string& padding =
      *request.GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(15);
  padding.resize(kMaxRequestBytes - 8);
  ASSERT_EQ(request.ByteSizeLong(), kMaxRequestBytes);
  EXPECT_EQ(Send<v1::CountResponse>(kCount, request).count(), 3);
  padding += 'x';
  EXPECT_THAT(CallBytes(kCount, request.SerializeAsString()).status().ToString(),
              AllOf(StartsWith("RESOURCE_EXHAUSTED"), HasSubstr("67108864")));
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
}

TEST_F(Sizes, GetAndScrollPageByBytes) {
  const std::vector<std::string> ids = StoreLargePoints(9);
  std::vector<std::string> got;
  v1::GetRequest get;
  get.set_collection("c");
  for (size_t remaining = ids.size(); remaining > 0;) {
    get.mutable_ids()->Assign(ids.end() - remaining, ids.end());
    const auto page = Send<v1::GetResponse>(kGet, get);
    ASSERT_EQ(page.points_size(), 3);
    for (const v1::Point& point : page.points()) got.push_back(point.id());
    remaining = page.remaining();
  }
  EXPECT_EQ(got, ids);

  got.clear();
  v1::ScrollRequest scroll;
  scroll.set_collection("c");
  for (scroll.set_after("c"); !scroll.after().empty();) {
    const auto page = Send<v1::ScrollResponse>(kScroll, scroll);
    ASSERT_EQ(page.points_size(), 3);
    for (const v1::Point& point : page.points()) got.push_back(point.id());
    scroll.set_after(page.next_after());
  }
  EXPECT_EQ(got, ids);
}

TEST_F(Sizes, ListPagesByBytes) {
  Call(kCreate, "name: 'd' dimension: 2 metric: METRIC_L2");
  v1::UpdateAliasesRequest aliases;
  for (int i = 0; i < 36'000; ++i) {
    v1::AliasChange& change = *aliases.add_changes();
    change.set_alias(std::string(120, 'x') + std::to_string(i));
    change.set_collection(i % 2 ? "c" : "d");
  }
  Send<v1::UpdateAliasesResponse>(kUpdateAliases, aliases);

  v1::ListRequest list;
  const auto first = Send<v1::ListResponse>(kList, list);
  EXPECT_EQ(first.collections_size(), 1);
  list.set_after(first.next_after());
  const auto second = Send<v1::ListResponse>(kList, list);
  ASSERT_EQ(second.collections_size(), 1);
  EXPECT_EQ(second.collections(0).name(), "d");
  EXPECT_EQ(second.next_after(), "");
}

TEST_F(Sizes, SearchReplyOverTheLimitNamesTheRemedy) {
  StoreLargePoints(5);
  const auto refused = AllOf(StartsWith("RESOURCE_EXHAUSTED"), HasSubstr("max_reply_bytes"));
  EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a'"), refused);
  EXPECT_THAT(Call(kSearchBatch, "collection: 'c' vectors { values: [0, 0] }"), refused);
  EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a' options { omit_payload: true }"),
              StartsWith("hits"));
  // Now the server sends it, and the client is the one to refuse.
  EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a' options { max_reply_bytes: 8000000 }"),
              HasSubstr("Received message larger than max"));
}

TEST_F(Sizes, DiagnosticsCountTowardsTheLimit) {
  const std::string request =
      "collection: 'c' vectors { values: [0, 0, 1, 1] } options { "
      "filter: '{\"n\":9}' max_reply_bytes: 10 ";
  EXPECT_EQ(Call(kSearchBatch, request + "}"), "results { } results { }");
  EXPECT_THAT(Call(kSearchBatch, request + "diagnostics: true }"), HasSubstr("max_reply_bytes"));
}

}  // namespace
}  // namespace sixhop::test
