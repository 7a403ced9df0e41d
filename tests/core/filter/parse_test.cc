#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/model/limits.h"
#include "tests/core/filter/indexed_points.h"

namespace sixhop::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Refusal(const std::string& json) {
  const absl::Status status = Filter::Parse(json).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << Quote(json);
  return std::string(status.message());
}

std::string Repeated(const std::string& text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

std::string Numbers(size_t count) {
  std::string list;
  for (size_t i = count; i > 0; --i) list += std::to_string(i) + (i > 1 ? "," : "");
  return "[" + list + "]";
}

TEST(Parse, ListsEachFieldOnce) {
  const Filter filter = Parsed(R"({"b.c":1,"$id":"x","$or":[{"a":1},{"$not":{"b.c":2}}]})");
  EXPECT_THAT(std::vector(filter.fields().begin(), filter.fields().end()), ElementsAre("b.c", "a"));
}

TEST(Parse, KnowsWhenNoConditionIsStated) {
  for (const char* json :
       {"{}", R"({"$and":[{}]})", R"({"$and":[]})", R"({"$or":[{"a":1},{}]})",
        R"({"$not":{"$or":[]}})", R"({"a":{"$nin":[]}})", R"({"a":{"$all":[]}})"}) {
    EXPECT_TRUE(Parsed(json).empty()) << json;
  }
  for (const char* json :
       {R"({"a":1})", R"({"$or":[]})", R"({"$not":{}})", R"({"$and":[{},{"a":1}]})"}) {
    EXPECT_FALSE(Parsed(json).empty()) << json;
  }
}

TEST(Parse, OutlivesItsText) {
  std::string json = R"({"name":"a string too long to lie in place"})";
  const std::string payload = json;
  const Filter filter = Parsed(json);
  json.replace(9, 8, "whatever");
  Parsed(json);
  EXPECT_TRUE(filter.Matches("id", payload));
  EXPECT_FALSE(filter.Matches("id", json));
}

TEST(Parse, NamesThePlaceAndTheRemedy) {
  EXPECT_EQ(Refusal(R"({"$or":[{"a":1},{"year":{"$gte":null}}]})"),
            R"(filter: "$or": item 1: "year": "$gte": is null; use a number or a string)");
  for (const auto& [json, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "is empty"},
           {"[]", "is an array; use a JSON object"},
           {"year > 3", "invalid JSON"},
           {R"({"a":1,})", "near byte"},
           {R"({"a":18446744073709551616})", "64 bits"},
           {R"({"$gt":1})", R"(unknown operator "$gt")"},
           {R"({"a":{"$regex":"x"}})", R"("$regex": unknown operator)"},
           {R"({"a":{"$or":[]}})", "unknown operator for a field"},
           {R"({"a":{"b":1}})", "with dots"},
           {R"({"a":{}})", "has no operator"},
           {R"({"a":[1]})", "$in or $all"},
           {R"({"a":{"$ne":{}}})", "is an object"},
           {R"({"a":{"$in":[1,[2]]}})", "item 1: is an array"},
           {R"({"a":{"$nin":1}})", "use an array"},
           {R"({"a":{"$lt":true}})", "is a boolean"},
           {R"({"a":{"$exists":1}})", "true or false"},
           {R"({"a":{"$prefix":1}})", "use a string"},
           {R"({"$and":{"a":1}})", "array of filters"},
           {R"({"$or":[{},1]})", "item 1: is a number"},
           {R"({"$not":[]})", "use a JSON object"},
           {R"({"\u001b":[]})", R"("\x1b")"}}) {
    EXPECT_THAT(Refusal(json), HasSubstr(message)) << json;
  }
}

TEST(Parse, HoldsTheDepthLimit) {
  // The padding makes it long enough for the check that runs before parsing.
  for (const std::string& padding : {std::string(), std::string(2 * kMaxFilterValues, ' ')}) {
    const auto nestings = [&](size_t depth) {
      const auto around = [&](const char* open, const std::string& core, const char* close) {
        return Repeated(open, depth - 1).append(core).append(padding) + Repeated(close, depth - 1);
      };
      return std::vector{around(R"({"$not":)", R"({"a":1})", "}"),
                         around(R"({"$and":[)", R"({"a":{"$in":[1]}})", "]}"),
                         R"({"a":)" + around(R"({"$not":)", R"({"$eq":1})", "}") + "}"};
    };
    for (const std::string& json : nestings(kMaxFilterDepth)) EXPECT_TRUE(Filter::Parse(json).ok());
    for (const size_t depth : {kMaxFilterDepth + 1, size_t{5'000}}) {
      for (const std::string& json : nestings(depth)) {
        EXPECT_THAT(Refusal(json), HasSubstr("more than 32 levels"));
      }
    }
  }
}

TEST(Parse, HoldsTheLimitOnValues) {
  const std::string most = Numbers(kMaxFilterValues);
  const Filter any = Parsed(R"({"a":{"$in":)" + most + "}}");
  EXPECT_TRUE(any.Matches("id", R"({"a":77777})"));
  EXPECT_FALSE(any.Matches("id", R"({"a":0})"));
  EXPECT_TRUE(Parsed(R"({"a":{"$all":)" + most + "}}").Matches("id", R"({"a":)" + most + "}"));
  EXPECT_TRUE(Filter::Parse(R"({"a":"\")" + Repeated(",[", 2 * kMaxFilterValues) + R"("})").ok());

  for (const std::string& json : {R"({"b":1,"a":{"$in":)" + most + "}}",
                                  R"({"a":{"$in":[)" + Repeated("1,", kMaxFilterValues) + "1]}}",
                                  R"({"$or":[)" + Repeated("{},", kMaxFilterValues) + "{}]}"}) {
    EXPECT_THAT(Refusal(json), HasSubstr("more than 100000 values"));
  }
}

}  // namespace
}  // namespace sixhop::test
