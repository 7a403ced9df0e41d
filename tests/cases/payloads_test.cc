// Filters whose answer depends on a number's size, on the call, or on a field's index.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/filter/filter.h"
#include "tests/cases/case_test.h"

namespace sixhop::test {
namespace {

using Ids = std::vector<std::string>;
// The ids that each filter selects, sorted.
using TruthTable = std::map<std::string, Ids>;

Ids Sorted(Ids ids) {
  std::ranges::sort(ids);
  return ids;
}

// Holds search, count, scroll and delete to the table, and leaves the points as they were.
void ExpectTable(CheckedCollection& collection, const std::vector<Point>& points,
                 const TruthTable& table, std::optional<uint32_t> ef) {
  for (const auto& [filter, expected] : table) {
    SCOPED_TRACE(filter);
    const SearchOptions search{.k = 100, .filter = filter, .ef = ef};
    EXPECT_EQ(Sorted(IdsOf(collection.Search(points[0].vector, search))), expected);
    EXPECT_EQ(Must(collection.handle().Count(filter)), expected.size());
    EXPECT_EQ(IdsOf(collection.Scroll({.filter = filter}).at(0)), expected);
    // A filter that reduces to no condition deletes only together with `all`.
    const Selector selector{.filter = filter, .all = Must(Filter::Parse(filter)).empty()};
    EXPECT_EQ(Must(collection.Write({Delete{selector}})).at(0), expected.size());
    collection.Verify();
    Must(collection.Write({UpsertOf(points, UpsertMode::kSkipExisting)}));
  }
}

// Runs the table with the index of "f" held back, then with it, then after a restart.
void ExpectTableThroughout(TestEngine& engine, CheckedCollection& collection,
                           const std::vector<Point>& points, const TruthTable& table, bool walk) {
  const std::optional<uint32_t> ef = walk ? std::optional(kForcedEf) : std::nullopt;
  collection.WaitIndexed();
  engine.gate(UpkeepStep::kIndexField).Close();
  ExpectTable(collection, points, table, ef);
  EXPECT_EQ(collection.info().indexed_fields, Ids{});
  engine.gate(UpkeepStep::kIndexField).Open();
  for (int life = 0; life < 2; ++life) {
    collection.WaitIndexed();
    EXPECT_EQ(collection.info().indexed_fields, Ids{"f"});
    ExpectTable(collection, points, table, ef);
    engine.Restart(TestEngine::Stop::kClose);
  }
}

TEST_P(Case, IntegersNeverPassThroughDoubles) {
  using Limits = std::numeric_limits<int64_t>;
  constexpr int64_t kEdge = int64_t{1} << 53;
  const std::vector<int64_t> values = {Limits::min(), Limits::min() + 1, -kEdge - 1,
                                       -kEdge,        kEdge - 1,         kEdge,
                                       kEdge + 1,     Limits::max() - 1, Limits::max()};
  const std::vector<Point> points =
      MakePoints(random_.Gaussian(values.size(), 4), 0,
                 [&](size_t i) { return R"({"f":)" + std::to_string(values[i]) + "}"; });
  TruthTable table;
  const auto add = [&](const std::string& operand, int64_t bound) {
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t value = values[i];
      for (const auto& [name, holds] : {std::pair{"$eq", value == bound},
                                        {"$ne", value != bound},
                                        {"$gt", value > bound},
                                        {"$gte", value >= bound},
                                        {"$lt", value < bound},
                                        {"$lte", value <= bound},
                                        {"$in", value == bound},
                                        {"$nin", value != bound}}) {
        const std::string text = std::string(name).ends_with("in") ? "[" + operand + "]" : operand;
        Ids& ids = table[std::string(R"({"f":{")") + name + "\":" + text + "}}"];
        if (holds) ids.push_back(points[i].id);
      }
    }
  };
  for (const int64_t value : values) add(std::to_string(value), value);
  add("9007199254740992.0", kEdge);
  add("-9223372036854775808.0", Limits::min());
  // 2^63 as a double is the nearest to the largest integer, and still above it.
  table[R"({"f":{"$gte":9223372036854775808.0}})"] = {};

  auto collection = Load(points);
  ExpectTableThroughout(engine_, collection, points, table, forced());
}

TEST_P(Case, AnIndexNeverChangesTheAnswer) {
  const std::map<std::string, std::string> payloads = {
      {"a", R"({"f":"a"})"},      {"ab", R"({"f":["a","b"]})"},
      {"absent", R"({"g":"a"})"}, {"bare", ""},
      {"blank", R"({"f":""})"},   {"list", R"({"f":[]})"},
      {"null", R"({"f":null})"},  {"nulls", R"({"f":[null]})"},
  };
  std::vector<Point> points;
  points.reserve(payloads.size());
  for (const auto& [id, payload] : payloads) {
    points.push_back({id, random_.Gaussian(1, 4)[0], payload});
  }
  const auto all_but = [&](const Ids& ids) {
    Ids rest;
    std::ranges::set_difference(IdsOf(points), ids, std::back_inserter(rest));
    return rest;
  };
  const Ids nullish = {"absent", "bare", "null", "nulls"};
  const Ids strings = {"a", "ab", "blank"};
  TruthTable table = {
      {R"({"f":"a"})", {"a", "ab"}},
      {R"({"f":{"$eq":"b"}})", {"ab"}},
      {R"({"f":""})", {"blank"}},
      {R"({"f":null})", nullish},
      {R"({"f":{"$ne":"a"}})", all_but({"a", "ab"})},
      {R"({"f":{"$ne":null}})", all_but(nullish)},
      {R"({"f":{"$gt":""}})", {"a", "ab"}},
      {R"({"f":{"$gt":"a"}})", {"ab"}},
      {R"({"f":{"$gte":""}})", strings},
      {R"({"f":{"$lt":"b"}})", strings},
      {R"({"f":{"$lte":""}})", {"blank"}},
      {R"({"f":{"$gte":0}})", {}},
      {R"({"f":{"$in":["b",null]}})", {"ab", "absent", "bare", "null", "nulls"}},
      {R"({"f":{"$in":[]}})", {}},
      {R"({"f":{"$nin":["b",""]}})", all_but({"ab", "blank"})},
      {R"({"f":{"$all":["a"]}})", {"a", "ab"}},
      {R"({"f":{"$all":["a","b"]}})", {"ab"}},
      {R"({"f":{"$exists":true}})", all_but({"absent", "bare"})},
      {R"({"f":{"$exists":false}})", {"absent", "bare"}},
      {R"({"f":{"$prefix":""}})", strings},
      {R"({"f":{"$prefix":"b"}})", {"ab"}},
      {R"({"$and":[{"f":null},{"f":{"$exists":true}}]})", {"null", "nulls"}},
      {R"({"$or":[{"f":""},{"f":"b"}]})", {"ab", "blank"}},
  };
  for (const auto& [filter, ids] : TruthTable(table)) {
    table[R"({"$not":)" + filter + "}"] = all_but(ids);
  }

  auto collection = Load(points);
  ExpectTableThroughout(engine_, collection, points, table, forced());
}

}  // namespace
}  // namespace sixhop::test
