// How indexes are built, and how they stay within their limits.
#include "core/filter/field_indexes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/filter/value_index.h"
#include "tests/core/filter/indexed_points.h"

namespace sixhop::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

// As a payload or as a filter.
std::string Json(const std::string& field, const std::string& value) {
  return "{\"" + field + "\":" + value + "}";
}

Filter OnField(size_t number) { return Parsed(Json("f" + std::to_string(number), "1")); }

TEST(FieldIndexes, WritesDuringABuildBeatOlderPayloads) {
  IndexedPoints points;
  for (const char* id : {"kept", "changed", "cleared", "replaced"}) points.Set(id, Json("f", "1"));
  const Filter filter = Parsed(Json("f", "1"));
  const auto before = points.points();
  EXPECT_THAT(points.indexes().Missing(filter), ElementsAre("f"));

  points.indexes().Begin(Names{"f", "f"});
  points.Set("changed", Json("f", "2"));
  points.Set("cleared", "");
  points.Erase("replaced");
  points.Set("in its slot", "{}");
  points.Set("new", Json("f", "1"));
  for (const auto& [id, point] : before) points.indexes().Fill(point.slot, point.payload);
  EXPECT_FALSE(points.indexes().Covers(filter));
  EXPECT_THAT(points.indexes().Missing(filter), IsEmpty());
  EXPECT_THAT(points.indexes().fields(), IsEmpty());

  points.indexes().Finish();
  EXPECT_THAT(points.indexes().fields(), ElementsAre("f"));
  EXPECT_THAT(points.ByIndexes(filter), ElementsAre("kept", "new"));
}

TEST(FieldIndexes, AbandonKeepsWhatIsReady) {
  IndexedPoints points;
  points.Build(OnField(2));
  points.indexes().Begin(Names{"f1", "f2"});
  points.indexes().Abandon();
  points.Set("a", Json("f2", "1"));
  EXPECT_THAT(points.ByIndexes(OnField(2)), ElementsAre("a"));
  EXPECT_THAT(points.indexes().Missing(OnField(1)), ElementsAre("f1"));
}

TEST(FieldIndexes, MoreFieldsThanTheLimitSettle) {
  for (const size_t fields : {kMaxIndexedFields + 1, 5 * kMaxIndexedFields}) {
    IndexedPoints points;
    std::vector<Filter> filters;
    filters.reserve(fields);
    for (size_t i = 0; i < fields; ++i) filters.push_back(OnField(i));
    size_t late_builds = 0;
    for (int round = 0; round < 20; ++round) {
      for (const Filter& filter : filters) late_builds += points.Build(filter) && round >= 10;
    }
    EXPECT_EQ(late_builds, 0) << fields;
    EXPECT_EQ(points.indexes().fields().size(), kMaxIndexedFields);
  }
}

TEST(FieldIndexes, ANewFieldReplacesTheOneUnusedLongest) {
  IndexedPoints points;
  for (size_t i = 0; i < kMaxIndexedFields; ++i) points.Build(OnField(i));
  for (int use = 0; use < 200; ++use) {
    points.indexes().Covers(OnField(0));
    points.Build(OnField(kMaxIndexedFields));
  }
  for (size_t i = 0; i <= kMaxIndexedFields; ++i) {
    EXPECT_EQ(points.indexes().Covers(OnField(i)), i != 1) << i;
  }
}

TEST(FieldIndexes, BuildsNothingForAFilterThatItCouldNotCover) {
  std::string wide = R"({"f":1)";
  for (size_t i = 0; i < kMaxIndexedFields; ++i) wide += ",\"f" + std::to_string(i) + "\":1";
  const FieldIndexes indexes;
  EXPECT_THAT(indexes.Missing(Parsed(wide + "}")), IsEmpty());
  EXPECT_THAT(indexes.Missing(Parsed(Json(std::string(kMaxIndexedNameBytes + 1, 'f'), "1"))),
              IsEmpty());
}

TEST(FieldIndexes, AFieldThatCannotFitIsLeftOut) {
  IndexedPoints points;
  const Filter small = Parsed(Json("small", "1"));
  const Filter large = Parsed(Json("large", "1"));
  points.Build(small);
  constexpr size_t kPoints = 40;
  for (size_t i = 0; i < kPoints; ++i) {
    std::string list = "[1";
    for (size_t j = 0; j < 1'900; ++j) {
      list += ",\"" + std::to_string(i * 10'000 + j) + std::string(500, 'x') + '"';
    }
    points.Set(std::to_string(i), R"({"small":1,"large":)" + list + "]}");
  }
  size_t builds = 0;
  for (int use = 0; use < 1'000; ++use) builds += points.Build(large);
  EXPECT_EQ(builds, 1);
  EXPECT_FALSE(points.indexes().Covers(large));
  EXPECT_LE(points.indexes().memory_bytes(), kIndexBaseBytes);
  EXPECT_EQ(points.ByIndexes(small).size(), kPoints);

  for (size_t i = 1; i < kPoints; ++i) points.Erase(std::to_string(i));
  for (int use = 0; use < 2'000; ++use) points.Build(large);
  EXPECT_THAT(points.ByIndexes(large), ElementsAre("0"));
}

TEST(FieldIndexes, LongStringsTakeLittleRoomAndCompareExactly) {
  const std::string stem = '"' + std::string(kMaxIndexedStringBytes, 'x');
  IndexedPoints points;
  points.Set("a", Json("f", stem + '"'));
  points.Set("b", Json("f", "[" + stem + "yb\"," + stem + "yc\"]"));
  points.Set("c", Json("f", stem + std::string(500'000, 'y') + '"'));
  for (const std::string name : {"$eq", "$gt", "$gte", "$lt", "$lte", "$prefix"}) {
    const Filter filter = Parsed(Json("f", Json(name, stem + '"')));
    points.Build(filter);
    EXPECT_EQ(points.ByIndexes(filter), points.ByEvaluator(filter)) << name;
  }
  EXPECT_LT(points.indexes().memory_bytes(), 10'000);

  const Filter longer = Parsed(Json("f", stem + "yb\""));
  EXPECT_FALSE(points.indexes().Covers(longer));
  EXPECT_THAT(points.ByEvaluator(longer), ElementsAre("b"));
}

TEST(FieldIndexes, MemoryFollowsTheData) {
  constexpr Slot kPoints = 50'000;
  FieldIndexes indexes;
  indexes.Begin(Names{"f"});
  indexes.Finish();
  for (Slot slot = 0; slot < kPoints; ++slot) {
    indexes.Set(slot, Json("f", std::to_string(slot * 7'919 % kPoints)));
  }
  const size_t full = indexes.memory_bytes();
  EXPECT_LT(full, 100 * kPoints);
  for (Slot slot = 0; slot < kPoints; ++slot) {
    if (slot % 10 != 0) indexes.Erase(slot);
  }
  EXPECT_LT(indexes.memory_bytes(), full / 6);
  for (Slot slot = 0; slot < kPoints; slot += 10) indexes.Erase(slot);
  EXPECT_LE(indexes.memory_bytes(), kPoints / 4);
}

}  // namespace
}  // namespace sixhop::test
