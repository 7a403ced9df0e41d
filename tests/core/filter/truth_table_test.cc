// What filters mean. Each row holds for the plain evaluator and for the indexes, and so does its
// complement under $not.
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/core/filter/indexed_points.h"

namespace sixhop::test {
namespace {

// The payloads get the ids a, b, c and so on. A row is a filter and the ids that it matches.
void ExpectTable(const std::vector<std::string>& payloads,
                 const std::vector<std::pair<std::string, std::string>>& rows) {
  IndexedPoints points;
  std::string all;
  for (const std::string& payload : payloads) {
    all += static_cast<char>('a' + all.size());
    points.Set(all.substr(all.size() - 1), payload);
  }
  const auto expect = [&](const std::string& json, const std::string& ids) {
    const Filter filter = Parsed(json);
    points.Build(filter);
    EXPECT_EQ(absl::StrJoin(points.ByEvaluator(filter), ""), ids) << json;
    EXPECT_EQ(absl::StrJoin(points.ByIndexes(filter), ""), ids) << json;
  };
  for (const auto& row : rows) {
    expect(row.first, row.second);
    std::string others = all;
    std::erase_if(others, [&](char id) { return row.second.contains(id); });
    expect(R"({"$not":)" + row.first + "}", others);
  }
}

// The same for the values of one field, and the conditions on it.
void ExpectFieldTable(std::vector<std::string> values,
                      std::vector<std::pair<std::string, std::string>> rows) {
  const auto wrap = [](std::string& text) { text = text.empty() ? "" : R"({"f":)" + text + "}"; };
  for (std::string& value : values) wrap(value);
  for (auto& row : rows) wrap(row.first);
  ExpectTable(values, rows);
}

TEST(TruthTable, MissingNullAndEmpty) {
  ExpectFieldTable({"", "null", "[]", "[null]", R"("x")", R"(["x","y"])", R"("")", "{}"},
                   {{"null", "abd"},
                    {R"("x")", "ef"},
                    {R"({"$eq":""})", "g"},
                    {R"({"$ne":null})", "cefgh"},
                    {R"({"$ne":"x"})", "abcdgh"},
                    {R"({"$exists":true})", "bcdefgh"},
                    {R"({"$exists":false})", "a"},
                    {R"({"$eq":null,"$exists":true})", "bd"},
                    {R"({"$gt":""})", "ef"},
                    {R"({"$gte":""})", "efg"},
                    {R"({"$lt":"y"})", "efg"},
                    {R"({"$lte":""})", "g"},
                    {R"({"$in":["y",null,"y"]})", "abdf"},
                    {R"({"$nin":["y",null]})", "cegh"},
                    {R"({"$all":["y","x"]})", "f"},
                    {R"({"$all":[null]})", "abd"},
                    {R"({"$prefix":""})", "efg"},
                    {R"({"$not":{"$prefix":"x"}})", "abcdgh"},
                    {R"({"$not":{"$not":"y"}})", "f"}});
}

TEST(TruthTable, TypesNeverMix) {
  ExpectFieldTable({"0", "1", "false", "true", R"("1")", R"("true")", "null", R"({"g":1})"},
                   {{"1", "b"},
                    {"false", "c"},
                    {"true", "d"},
                    {R"("1")", "e"},
                    {R"({"$gte":-1e308})", "ab"},
                    {R"({"$lt":1e308})", "ab"},
                    {R"({"$lt":"z"})", "ef"},
                    {R"({"$gt":0,"$lt":"z"})", ""},
                    {R"({"$prefix":"1"})", "e"},
                    {R"({"$in":[0,true,"true"]})", "adf"}});
}

TEST(TruthTable, NumbersCompareExactly) {
  // Ascending. The spellings in a row are one number.
  const std::vector<std::vector<std::string>> numbers = {
      {"-1e308"},
      {"-9223372036854775808", "-9223372036854775808.0"},
      {"-9223372036854775807"},
      {"-9007199254740993"},
      {"0", "-0", "-0.0"},
      {"5e-324"},
      {"2", "2.0", "0.2e1"},
      {"2.5"},
      {"9007199254740991"},
      {"9007199254740992", "9007199254740992.0"},
      {"9007199254740993"},
      {"9223372036854775806"},
      {"9223372036854775807"},
      {"9223372036854775808", "9223372036854775808.0"},
      {"18446744073709551614"},
      {"18446744073709551615"},
      {"18446744073709551616.0"}};
  std::vector<std::string> values;
  std::string all;
  for (const auto& spellings : numbers)
    values.insert(values.end(), spellings.begin(), spellings.end());
  while (all.size() < values.size()) all += static_cast<char>('a' + all.size());
  std::vector<std::pair<std::string, std::string>> rows;
  size_t low = 0;
  for (const auto& spellings : numbers) {
    const size_t high = low + spellings.size();
    for (const std::string& number : spellings) {
      rows.emplace_back(number, all.substr(low, high - low));
      rows.emplace_back(R"({"$lt":)" + number + "}", all.substr(0, low));
      rows.emplace_back(R"({"$lte":)" + number + "}", all.substr(0, high));
      rows.emplace_back(R"({"$gte":)" + number + "}", all.substr(low));
      rows.emplace_back(R"({"$gt":)" + number + "}", all.substr(high));
    }
    low = high;
  }
  ExpectFieldTable(values, rows);
}

TEST(TruthTable, StringsCompareBytewise) {
  ExpectFieldTable({R"("Z")", R"("z")", R"("z\u0000")", R"("zé")", R"("\u00e9")", R"("😀")"},
                   {{R"("z")", "b"},
                    {R"("é")", "e"},
                    {R"({"$gt":"z"})", "cdef"},
                    {R"({"$lte":"z"})", "ab"},
                    {R"({"$gt":"\uffff"})", "f"},
                    {R"({"$prefix":"z"})", "bcd"},
                    {R"({"$prefix":"z\u0000"})", "c"}});
}

TEST(TruthTable, EachOperatorMayUseAnotherElement) {
  ExpectFieldTable({"[0,10]", "3", "[[3],[[4]]]", "7", "[3,3.0]"},
                   {{R"({"$gt":1,"$lt":5})", "abce"},
                    {R"({"$gt":5,"$lt":1})", "a"},
                    {R"({"$gte":3,"$ne":4})", "abde"},
                    {R"({"$all":[3,4]})", "c"},
                    {R"({"$not":{"$gt":1,"$lt":5}})", "d"}});
}

TEST(TruthTable, DotsDescendThroughObjectsAndArrays) {
  ExpectTable(
      {R"({"p":{"q":1}})", R"({"p":[{"q":1,"r":2},{"q":[2]},{}]})", R"({"p":[[{"q":2}],5]})",
       R"({"p":1})", R"({"p.q":1})", R"({"p":[]})", R"({"p":{"0":5},"q":1})"},
      {{R"({"p.q":1})", "ab"},
       {R"({"p.q":2,"p.r":2})", "b"},
       {R"({"p.q":null})", "defg"},
       {R"({"p.q":{"$exists":true}})", "abc"},
       {R"({"p":5,"p.q":2})", "c"},
       {R"({"p.0":5})", "g"},
       {R"({"p.q.r":{"$exists":true}})", ""}});
}

TEST(TruthTable, ABackslashNamesOddKeys) {
  ExpectTable({R"({"p.q":1})", R"({"p":{"q":1}})", R"({"$id":1})", R"({"p":{"$q":1}})",
               R"({"p\\":{"q":1}})", R"({"p\\q":1})", R"({"":1})"},
              {{R"({"p\\.q":1})", "a"},
               {R"({"\\$id":1})", "c"},
               {R"({"p.$q":1,"p.\\$q":1})", "d"},
               {R"({"p\\\\.q":1})", "e"},
               {R"({"p\\q":1})", "f"},
               {R"({"p\\":{"$exists":true}})", "e"},
               {R"({"":1})", "g"}});
}

TEST(TruthTable, RepeatedKeys) {
  ExpectTable({R"({"p":1,"\u0070":2})", R"({"p":{"q":1},"p":{"r":1}})", R"({"p":5})"},
              {{R"({"p":1})", ""},
               {R"({"p":2})", "a"},
               {R"({"$or":[{"p.q":1},{"p":5}]})", "c"},
               {R"({"p":{"$lt":3},"p":{"$gt":0}})", "a"}});
}

TEST(TruthTable, LogicAndEmptyLists) {
  ExpectTable({R"({"p":0,"q":0})", R"({"p":0,"q":1})", R"({"p":1,"q":0})", R"({"p":1,"q":1})"},
              {{"{}", "abcd"},
               {R"({"$and":[]})", "abcd"},
               {R"({"$or":[]})", ""},
               {R"({"p":{"$in":[]}})", ""},
               {R"({"p":{"$nin":[]}})", "abcd"},
               {R"({"p":{"$all":[]}})", "abcd"},
               {R"({"$or":[{"p":1},{},{"q":1}]})", "abcd"},
               {R"({"$or":[{"$or":[]},{"p":1},{"$or":[]}]})", "cd"},
               {R"({"p":1,"$or":[],"q":1})", ""},
               {R"({"$or":[{"p":1,"q":0},{"p":0,"q":1}]})", "bc"},
               {R"({"$or":[{"$not":{"$or":[{"p":1},{"q":1}]}},{"p":1}]})", "acd"},
               {R"({"$not":{"p":1,"q":1},"$and":[{"p":1},{"q":{"$gte":0}}]})", "c"}});
}

TEST(TruthTable, TheIdIsAStringThatAlwaysExists) {
  ExpectTable({"", R"({"$id":"a"})", R"({"p":1})", R"({"p":1})"},
              {{R"({"$id":"a"})", "a"},
               {R"({"$id":{"$ne":"a"},"p":1})", "cd"},
               {R"({"$id":{"$in":["d","b","aa","",1,null]}})", "bd"},
               {R"({"$id":{"$nin":["d"]}})", "abc"},
               {R"({"$id":{"$all":["c"]}})", "c"},
               {R"({"$id":{"$gt":"a","$lte":"c"}})", "bc"},
               {R"({"$id":{"$gte":"c"}})", "cd"},
               {R"({"$id":{"$lt":"b"}})", "a"},
               {R"({"$id":{"$gt":0}})", ""},
               {R"({"$id":{"$gt":"","$lt":0}})", ""},
               {R"({"$id":{"$prefix":"b"}})", "b"},
               {R"({"$id":{"$prefix":""}})", "abcd"},
               {R"({"$id":{"$exists":true}})", "abcd"},
               {R"({"$id":null})", ""}});
}

}  // namespace
}  // namespace sixhop::test
