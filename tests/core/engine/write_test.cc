#include <string>
#include <vector>

#include "core/model/limits.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class WriteTest : public EngineFixture {
 protected:
  Counts Write(const std::vector<Operation>& operations) { return Must(docs_.Write(operations)); }
  std::string PayloadOf(std::string_view id) {
    return Must(docs_.handle().Get({{id}}, {})).points.at(0).payload;
  }
  // Whatever a test wrote, memory and then the store must hold just that.
  void TearDown() override {
    docs_.Verify();
    engine_.Restart(Stop::kAbandon);
    docs_.Verify();
  }
};

TEST_F(WriteTest, UpsertReplacesTheWholePoint) {
  Fill(10);
  const Rows rows = Queries(2);
  const std::vector<Point> points = {
      {"0", rows[0], ""}, {"1", {}, R"({ "b": 1.50, "a": "\u00e9" })"}, {"2", {}, ""}};
  EXPECT_EQ(Write({UpsertOf(points)}), Counts{3});
  EXPECT_EQ(docs_.Search(rows[0]).hits.size(), 8);
  docs_.Put({{"1", rows[1], "{}"}});
  EXPECT_EQ(IdsOf(docs_.Search(rows[1], {.k = 1})), Ids{"1"});
}

TEST_F(WriteTest, LastOfARepeatedIdWins) {
  const Rows rows = Queries(2);
  for (const UpsertMode mode :
       {UpsertMode::kUpsert, UpsertMode::kInsertOnly, UpsertMode::kSkipExisting}) {
    const std::string id = std::to_string(static_cast<int>(mode));
    const std::vector<Point> points = {{id, rows[0], Field("v", 1)}, {id, rows[1], Field("v", 2)}};
    EXPECT_EQ(Write({UpsertOf(points, mode)}), Counts{1});
    EXPECT_EQ(PayloadOf(id), Field("v", 2));
  }
}

TEST_F(WriteTest, ModesDecideAboutExistingIds) {
  Fill(10);
  const std::vector<Point> overlapping = Points(4, 8);
  const std::vector<Point> reversed(overlapping.rbegin(), overlapping.rend());
  EXPECT_TRUE(Fails(docs_.Write({UpsertOf(reversed, UpsertMode::kInsertOnly)}), kExists,
                    {"row 2", "\"9\""}));
  EXPECT_TRUE(Fails(docs_.Write({UpsertOf(overlapping, UpsertMode::kUpdateOnly)}), kNotFound,
                    {"row 2", "\"10\""}));
  docs_.Verify();
  EXPECT_EQ(Write({UpsertOf(overlapping, UpsertMode::kSkipExisting)}), Counts{2});
  docs_.Verify();
  EXPECT_EQ(Write({UpsertOf(Points(3, 9), UpsertMode::kUpdateOnly)}), Counts{3});
  EXPECT_EQ(Write({UpsertOf(Points(3, 12), UpsertMode::kInsertOnly)}), Counts{3});
}

TEST_F(WriteTest, PatchMergesAndLeavesTheGraphAlone) {
  Fill(100);
  const uint64_t linked = docs_.info().link_distance_count;
  EXPECT_EQ(Write({UpdatePayload{{{"1", "2", "1", "missing"}}, R"({"t":null,"o":{"a":1}})"}}),
            Counts{2});
  EXPECT_EQ(Write({UpdatePayload{{.filter = R"({"o.a":1})"}, R"({"o":{"b":2}})"}}), Counts{2});
  EXPECT_EQ(PayloadOf("1"), R"({"o":{"a":1,"b":2}})");
  EXPECT_EQ(Write({UpdatePayload{{.all = true}, R"({"o":null})"}}), Counts{100});
  EXPECT_EQ(PayloadOf("3"), R"({"t":3})");
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().link_distance_count, linked);
}

TEST_F(WriteTest, DeleteTakesIdsAFilterOrAll) {
  Fill(100);
  EXPECT_EQ(Write({Delete{}}), Counts{0});
  EXPECT_EQ(Write({Delete{{{"5", "5", "missing", "6"}}}}), Counts{2});
  EXPECT_EQ(Write({Delete{{.filter = R"({"t":5})"}}}), Counts{9});
  EXPECT_EQ(Write({Delete{{.filter = R"({"$id":{"$prefix":"9"}})"}}}), Counts{10});
  docs_.Verify();
  EXPECT_EQ(Write({Delete{{.all = true}}}), Counts{79});
  Fill(3);
  EXPECT_EQ(Write({Delete{{.filter = "{}", .all = true}}}), Counts{3});
}

TEST_F(WriteTest, AmbiguousSelectorIsRefused) {
  Fill(20);
  for (const Selector& selector : std::vector<Selector>{{.filter = "{}"},
                                                        {.filter = R"({"$and":[{}]})"},
                                                        {{"1"}, R"({"t":1})"},
                                                        {{"1"}, "", true},
                                                        {{}, R"({"t":1})", true}}) {
    EXPECT_TRUE(Fails(docs_.Write({Delete{selector}}), kInvalid));
    EXPECT_TRUE(Fails(docs_.Write({UpdatePayload{selector, R"({"x":1})"}}), kInvalid));
  }
}

TEST_F(WriteTest, EachOperationSeesThoseBeforeIt) {
  // The second pass resolves its filters with the fields' indexes.
  for (int pass = 0; pass < 2; ++pass) {
    Write({Delete{{.all = true}}});
    Fill(20);
    const std::vector<Point> added = Points(10, 20);
    const std::vector<Point> again = Points(1, 3);
    EXPECT_EQ(
        Write({UpsertOf(added), UpdatePayload{{.filter = R"({"t":3})"}, R"({"t":4,"moved":true})"},
               Delete{{.filter = R"({"t":3})"}}, Delete{{.filter = R"({"t":4,"moved":true})"}},
               UpsertOf(again, UpsertMode::kInsertOnly),
               UpdatePayload{{.all = true}, R"({"seen":1})"},
               UpsertOf(again, UpsertMode::kUpdateOnly), Delete{{{"13", "29"}}}}),
        (Counts{10, 3, 0, 3, 1, 28, 1, 1}));
    docs_.Verify();
    EXPECT_EQ(Must(docs_.handle().Count(R"({"t":3,"moved":null})")), 1);
    docs_.WaitIndexed();
  }
}

TEST_F(WriteTest, BatchIsOneCommitOrNone) {
  Fill(20);
  const uint64_t commits = store_.count(Call::kCommit);
  const std::vector<Point> points = Points(5, 100);
  EXPECT_TRUE(Fails(docs_.Write({Delete{{.all = true}}, UpsertOf(points),
                                 UpsertOf(points, UpsertMode::kInsertOnly)}),
                    kExists, {"operation 2"}));
  EXPECT_EQ(store_.count(Call::kCommit), commits);
  docs_.Verify();
  EXPECT_EQ(Write({Delete{{.all = true}}, UpsertOf(points)}), (Counts{20, 5}));
  EXPECT_EQ(store_.count(Call::kCommit), commits + 1);
}

TEST_F(WriteTest, BadRowIsNamedAndNothingIsStored) {
  Fill(5);
  const std::vector<float> vector = Queries(1)[0];
  const std::string huge = R"({"a":")" + std::string(kMaxPayloadBytes, 'x') + "\"}";
  const uint64_t commits = store_.count(Call::kCommit);
  for (const auto& [bad, field] : std::vector<std::pair<Point, const char*>>{
           {{"", vector}, "id"},
           {{std::string(kMaxIdBytes + 1, 'x'), vector}, "id"},
           {{"\xff", vector}, "UTF-8"},
           {{"x", {1, 2, 3}}, "dimension"},
           {{"x", vector, "[1]"}, "payload"},
           {{"x", vector, R"({"a":)"}, "payload"},
           {{"x", vector, huge}, "payload"}}) {
    std::vector<Point> points = Points(3);
    points.push_back(bad);
    const auto refused = docs_.Write({UpsertOf(points)});
    EXPECT_TRUE(Fails(refused, kInvalid, {field}));
    // Clients find the caller's row at the start of the message.
    EXPECT_EQ(refused.status().message().find("row 3"), 0) << refused.status();
  }
  EXPECT_TRUE(Fails(docs_.Write({UpdatePayload{{{"1"}}, "3"}}), kInvalid, {"patch"}));
  EXPECT_TRUE(Fails(docs_.Write({Delete{{.filter = R"({"t":{"$in3":1}})"}}}), kInvalid, {"$in3"}));
  const std::vector<Operation> too_many(kMaxBatchOperations + 1, Delete{{{"1"}}});
  EXPECT_TRUE(Fails(docs_.handle().Write(too_many), kInvalid, {"1000"}));
  EXPECT_EQ(store_.count(Call::kCommit), commits);
}

TEST_F(WriteTest, PatchThatOutgrowsOnePayloadChangesNone) {
  Fill(5);
  const std::string half(kMaxPayloadBytes / 2, 'x');
  docs_.Put({{"3", {}, R"({"a":")" + half + "\"}"}});
  const std::string patch = R"({"b":")" + half + "\"}";
  EXPECT_TRUE(Fails(docs_.Write({UpdatePayload{{.all = true}, patch}}), kInvalid, {"\"3\""}));
}

TEST_F(WriteTest, ZeroVectorIsRefusedOnlyUnderCosine) {
  const std::vector<Point> zero = MakePoints({{0, -0.0F}});
  for (const Metric metric : kMetrics) {
    CheckedCollection collection(engine_, {NameOf(metric), 2, metric});
    EXPECT_EQ(collection.Write({UpsertOf(zero)}).ok(), metric != Metric::kCosine);
    EXPECT_EQ(collection.handle().Search(zero[0].vector, {}).ok(), metric != Metric::kCosine);
  }
}

TEST_F(WriteTest, IdsAreKeptByteForByte) {
  for (const std::string& id : Ids{"007", "7", " ", "a/b", "\u00e9", "e\u0301", "a",
                                   std::string("a\0", 2), std::string(kMaxIdBytes, 'z')}) {
    docs_.Put({{id, Queries(1)[0], Field("bytes", id.size())}});
  }
  EXPECT_EQ(docs_.Search(Queries(1)[0]).hits.size(), 9);
}

}  // namespace
}  // namespace sixhop::test
