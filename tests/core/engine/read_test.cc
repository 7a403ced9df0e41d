// Get, Scroll and Count.
#include <string>
#include <string_view>
#include <vector>

#include "core/model/limits.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using ReadTest = EngineFixture;

// Of a point with a two-digit id, its vector and a payload like {"t":1}.
constexpr size_t kPointBytes = 2 + kDimension * sizeof(float) + 7 + kReplyBytesPerPoint;

std::vector<size_t> SizesOf(const std::vector<std::vector<Point>>& pages) {
  std::vector<size_t> sizes;
  sizes.reserve(pages.size());
  for (const auto& page : pages) sizes.push_back(page.size());
  return sizes;
}

TEST_F(ReadTest, GetKeepsTheOrderAndLeavesOutTheMissing) {
  const std::vector<Point> points = Points(5);
  docs_.Put(points);
  const std::vector<std::string_view> ids = {"3", "missing", "0", "3"};
  const GetResult full = Must(docs_.handle().Get(ids, {.vector = true}));
  EXPECT_TRUE(full.points == (std::vector{points[3], points[0], points[3]}));
  EXPECT_EQ(full.remaining, 0);
  EXPECT_TRUE(Must(docs_.handle().Get({}, {})).points.empty());
  EXPECT_TRUE(Fails(docs_.handle().Get({{"1", ""}}, {}), kInvalid, {"row 1"}));

  const uint64_t reads = store_.count(Call::kReadPayloads);
  EXPECT_TRUE(Must(docs_.handle().Get(ids, {.payload = false})).points.at(0) == Point{"3"});
  EXPECT_EQ(store_.count(Call::kReadPayloads), reads);
}

TEST_F(ReadTest, GetStopsAtTheByteLimitAndSaysWhatRemains) {
  Fill(10, 10);
  const std::vector<std::string_view> ids = {"10", "missing", "11", "12", "13", "14"};
  const auto get = [&](size_t max_bytes) {
    const GetResult got = Must(docs_.handle().Get(ids, {.vector = true, .max_bytes = max_bytes}));
    return std::pair(IdsOf(got.points), got.remaining);
  };
  EXPECT_EQ(get(3 * kPointBytes), std::pair(Ids{"10", "11", "12"}, size_t{2}));
  EXPECT_EQ(get(3 * kPointBytes - 1), std::pair(Ids{"10", "11"}, size_t{3}));
  EXPECT_EQ(get(5 * kPointBytes).second, 0);
  EXPECT_EQ(get(1).first, Ids{"10"});
}

TEST_F(ReadTest, ScrollPagesByCountAndByBytes) {
  using Sizes = std::vector<size_t>;
  EXPECT_EQ(SizesOf(docs_.Scroll({})), Sizes{0});
  Fill(30, 10);
  EXPECT_EQ(SizesOf(docs_.Scroll({.limit = 10})), (Sizes{10, 10, 10}));
  EXPECT_EQ(SizesOf(docs_.Scroll({.after = "25x", .limit = 10})), (Sizes{10, 4}));
  EXPECT_EQ(SizesOf(docs_.Scroll({.filter = R"({"t":{"$lt":2}})", .limit = 3})), (Sizes{3, 3}));
  const auto by_bytes = [&](size_t max_bytes) {
    return SizesOf(docs_.Scroll({.projection = {.vector = true, .max_bytes = max_bytes}}));
  };
  EXPECT_EQ(by_bytes(12 * kPointBytes), (Sizes{12, 12, 6}));
  EXPECT_EQ(by_bytes(12 * kPointBytes - 1), (Sizes{11, 11, 8}));
  EXPECT_EQ(by_bytes(1), Sizes(30, 1));
}

TEST_F(ReadTest, ScrollGoesOnPastADeletedKey) {
  Fill(10);
  const ScrollResult first = Must(docs_.handle().Scroll({.limit = 4}));
  docs_.Remove({"3", "4"});
  docs_.Put(Points(1, 35));
  const auto rest = docs_.Scroll({.after = first.points.back().id});
  EXPECT_EQ(IdsOf(rest.at(0)), (Ids{"35", "5", "6", "7", "8", "9"}));
}

TEST_F(ReadTest, ScrollOrdersIdsThatBeginAlikeAndKeepsEachPayloadWithItsPoint) {
  const Ids ordered = {"a",          "a\1",       "abcdefg",  "abcdefgh",
                       "abcdefgh\1", "abcdefghi", "abcdefgi", std::string(40, 'z'),
                       "\u00e9"};
  for (size_t i = ordered.size(); i-- > 0;) {
    docs_.Put({{ordered[i], {}, i % 3 == 0 ? "" : Field("t", i)}});
  }
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(IdsOf(docs_.Scroll({}).at(0)), ordered);
    EXPECT_EQ(docs_.Scroll({.limit = 2}).size(), 5);
    EXPECT_EQ(docs_.Scroll({.filter = R"({"t":{"$ne":4}})", .limit = 3}).size(), 3);
    EXPECT_EQ(IdsOf(docs_.Scroll({.filter = R"({"t":{"$gt":5}})"}).at(0)),
              (Ids{ordered[7], ordered[8]}));
    docs_.WaitIndexed();
  }
}

TEST_F(ReadTest, ScrollPassesOverThePayloadsUnlessFewMatch) {
  Fill(100);
  Must(docs_.handle().Count(R"({"t":1})"));
  docs_.WaitIndexed();
  const auto scans_and_reads = [&](std::string_view filter) {
    const uint64_t scans = store_.count(Call::kScanPayloads);
    const uint64_t reads = store_.count(Call::kReadPayloads);
    Must(docs_.handle().Scroll({.filter = filter}));
    return std::pair<int, int>(store_.count(Call::kScanPayloads) - scans,
                               store_.count(Call::kReadPayloads) - reads);
  };
  EXPECT_EQ(scans_and_reads(""), std::pair(1, 0));
  EXPECT_EQ(scans_and_reads(R"({"t":1})"), std::pair(0, 1));
  store_.FailNext(Call::kScanPayloads, When::kBefore, absl::UnavailableError("bad sector"));
  EXPECT_TRUE(Fails(docs_.handle().Scroll({}), kUnavailable, {"bad sector"}));
}

TEST_F(ReadTest, SearchThatReturnsLargePayloadsIsNotQuick) {
  docs_.Put({{"a", Queries(1)[0], R"({"text":")" + std::string(100'000, 'x') + R"("})"}});
  const auto quickly = [&](const SearchOptions& options) {
    return docs_.handle().SearchById("a", options, {}, Pace::kQuick);
  };
  for (int pass = 0; pass < 2; ++pass) {
    docs_.WaitIndexed();
    EXPECT_TRUE(Fails(quickly({}), absl::StatusCode::kAborted));
    Must(quickly({.k = 2}));
    Must(quickly({.projection = {.payload = false}}));
    engine_.Restart(Stop::kClose);
  }
}

TEST_F(ReadTest, CountTakesPointsWithoutAVector) {
  Fill(50);
  docs_.Put({{"bare", {}, Field("t", 1)}});
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(Must(docs_.handle().Count("")), 51);
    EXPECT_EQ(Must(docs_.handle().Count("{}")), 51);
    EXPECT_EQ(Must(docs_.handle().Count(R"({"t":1})")), 6);
    EXPECT_EQ(Must(docs_.handle().Count(R"({"$id":{"$in":["1","bare","x"]}})")), 2);
    docs_.WaitIndexed();
  }
}

TEST_F(ReadTest, BadRequestsAreRefused) {
  const Collection docs = docs_.handle();
  EXPECT_TRUE(Fails(docs.Count("{"), kInvalid, {"filter"}));
  EXPECT_TRUE(Fails(docs.Scroll({.filter = R"({"t":{"$like":1}})"}), kInvalid, {"$like"}));
  EXPECT_TRUE(Fails(docs.Scroll({.limit = kMaxScrollPoints + 1}), kInvalid, {"limit", "10001"}));
}

TEST_F(ReadTest, FailedReadOfTheStoreFailsOnlyThatCall) {
  Fill(20);
  const auto fail = [&] {
    store_.FailNext(Call::kReadPayloads, When::kBefore, absl::UnavailableError("bad sector"));
  };
  fail();
  EXPECT_TRUE(Fails(docs_.handle().Get({{"1"}}, {}), kUnavailable, {"bad sector"}));
  fail();
  EXPECT_TRUE(Fails(docs_.handle().Search(Queries(1)[0], {}), kUnavailable, {"bad sector"}));
  fail();
  EXPECT_TRUE(Fails(docs_.handle().Write({{UpdatePayload{{{"1"}}, R"({"x":1})"}}}), kUnavailable));
  docs_.Put(Points(1));
  ExpectReadsAreRight();
}

}  // namespace
}  // namespace sixhop::test
