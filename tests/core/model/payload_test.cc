#include "core/model/payload.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/model/limits.h"

namespace sixhop {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string Refusal(std::string_view payload) {
  const absl::Status status = ValidatePayload(payload);
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << Quote(payload);
  return std::string(status.message());
}

// `core` inside `levels` objects.
std::string Nested(size_t levels, const std::string& core) {
  std::string text;
  for (size_t i = 0; i < levels; ++i) text += R"({"a":)";
  return text + core + std::string(levels, '}');
}

std::string OfSize(size_t bytes) { return R"({"a":")" + std::string(bytes - 8, 'x') + R"("})"; }

TEST(ValidatePayload, AcceptsObjects) {
  for (const char* payload :
       {"{}", " { } \n", R"({"":null,"é":"\ud83d\ude00 \u0000"})", R"({"a":1,"a":2})",
        R"({"low":-9223372036854775808,"high":18446744073709551615,"wide":1e308,"z":-0.0})"}) {
    EXPECT_TRUE(ValidatePayload(payload).ok()) << payload;
  }
}

TEST(ValidatePayload, SaysWhatItFoundInPlaceOfAnObject) {
  EXPECT_THAT(Refusal("[{}]"), HasSubstr("is an array; use a JSON object"));
  EXPECT_THAT(Refusal(R"("{}")"), HasSubstr("is a string"));
  EXPECT_THAT(Refusal("7"), HasSubstr("is a number"));
  EXPECT_THAT(Refusal("null"), HasSubstr("is null"));
  EXPECT_THAT(Refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(Refusal("  "), HasSubstr("is empty"));
}

TEST(ValidatePayload, SaysWhereTheSyntaxFails) {
  EXPECT_THAT(Refusal(R"({"a": 1, "b": NaN})"), HasSubstr(R"(near byte 14, "NaN}")"));
  EXPECT_THAT(Refusal(R"({"a": [1, True]})"), HasSubstr("near byte 10"));
  EXPECT_THAT(Refusal(R"({"a": null, "b": nil})"), HasSubstr("near byte 17"));
  EXPECT_THAT(Refusal("{'a': 1}"), AllOf(HasSubstr("near byte"), HasSubstr("double quotes")));
  EXPECT_THAT(Refusal("{} {}"), HasSubstr("near byte 3"));
  EXPECT_THAT(Refusal(R"({"a": "b})"), HasSubstr("close every string"));
  EXPECT_THAT(Refusal("{\"a\": \"\n\"}"), HasSubstr("escape line breaks"));
}

TEST(ValidatePayload, RefusesEveryTruncationAndSurvivesEveryStrayByte) {
  const std::string whole = R"({"a":[1,-2.5e3,{"b":null}],"c":{"d":"e\n","f":true},"g":[]})";
  for (size_t at = 0; at < whole.size(); ++at) {
    Refusal(whole.substr(0, at));
    for (const char stray : std::string("{}[],:\"\\n0 \0", 12)) {
      std::string damaged = whole;
      damaged[at] = stray;
      if (ValidatePayload(damaged).ok()) {
        EXPECT_TRUE(ValidatePayload(MergePatch(damaged, damaged).value()).ok()) << damaged;
      }
    }
  }
}

TEST(ValidatePayload, RefusesTextThatIsNotUnicode) {
  EXPECT_THAT(Refusal("{\"a\":\"\xFF\"}"), AllOf(HasSubstr("UTF-8"), HasSubstr("\\xff")));
  EXPECT_THAT(Refusal(R"({"a":"\ud83d"})"), HasSubstr("surrogate"));
  EXPECT_THAT(Refusal(R"({"a":"\ude00"})"), HasSubstr("surrogate"));
}

TEST(ValidatePayload, RefusesNumbersThatItCouldNotCompareExactly) {
  for (const std::string number :
       {"18446744073709551616", "-9223372036854775809", "100000000000000000000000", "1e400"}) {
    EXPECT_THAT(Refusal(Nested(1, number)), HasSubstr("beyond 64 bits as strings"));
  }
}

TEST(ValidatePayload, HoldsTheDepthLimit) {
  EXPECT_TRUE(ValidatePayload(Nested(kMaxPayloadDepth, "1")).ok());
  EXPECT_TRUE(ValidatePayload(Nested(kMaxPayloadDepth - 1, "[]")).ok());
  for (const std::string& payload :
       {Nested(kMaxPayloadDepth + 1, "1"), Nested(100'000, "1"), Nested(kMaxPayloadDepth, "{}"),
        Nested(kMaxPayloadDepth, "[]")}) {
    EXPECT_THAT(Refusal(payload), HasSubstr("more than 32 levels"));
  }
}

TEST(ValidatePayload, HoldsTheSizeLimit) {
  EXPECT_TRUE(ValidatePayload(OfSize(kMaxPayloadBytes)).ok());
  EXPECT_THAT(Refusal(OfSize(kMaxPayloadBytes + 1)),
              HasSubstr("1048577 bytes; use at most 1048576"));
}

std::string Merged(std::string_view payload, std::string_view patch) {
  return MergePatch(payload, patch).value();
}

TEST(MergePatch, SetsRemovesAndReplaces) {
  EXPECT_EQ(Merged(R"({"z":1,"y":2,"x":3})", R"({"w":4,"y":null,"z":5,"v":null})"),
            R"({"z":5,"x":3,"w":4})");
  EXPECT_EQ(Merged(R"({"z":1})", R"({"z":null})"), "{}");
  EXPECT_EQ(Merged(R"({"z":[1,2]})", R"({"z":[null,{"y":null}]})"), R"({"z":[null,{"y":null}]})");
  EXPECT_EQ(Merged(R"({"z":{"y":1}})", R"({"z":"null"})"), R"({"z":"null"})");
  EXPECT_EQ(Merged("", R"({"z":1})"), R"({"z":1})");
  EXPECT_EQ(Merged("", "{}"), "{}");
}

TEST(MergePatch, DescendsIntoObjects) {
  EXPECT_EQ(Merged(R"({"z":{"y":1,"x":2}})", R"({"z":{"y":null,"w":3}})"),
            R"({"z":{"x":2,"w":3}})");
  EXPECT_EQ(Merged(R"({"z":[{"y":1}]})", R"({"z":{"x":{"w":null}}})"), R"({"z":{"x":{}}})");
  EXPECT_EQ(Merged(R"({"z":{"y":1}})", R"({"z":{}})"), R"({"z":{"y":1}})");
}

TEST(MergePatch, KeepsTheTextOfValues) {
  EXPECT_EQ(Merged(R"( { "p" : 1.10 , "n":null, "q": [ "]\"\\", 1E2 ], "r": { "s" : "\u00e9}" }} )",
                   "{\n\"t\": 18446744073709551615\n}"),
            R"({"p":1.10,"n":null,"q":[ "]\"\\", 1E2 ],"r":{ "s" : "\u00e9}" },)"
            R"("t":18446744073709551615})");
}

TEST(MergePatch, ComparesKeysByMeaning) {
  EXPECT_EQ(Merged(R"({"\u00e9":1,"a/b":2})", R"({"é":3,"a\/b":null})"), R"({"\u00e9":3})");
}

TEST(MergePatch, TakesTheLastOfARepeatedKey) {
  EXPECT_EQ(Merged(R"({"z":1,"y":2,"z":3})", "{}"), R"({"z":3,"y":2})");
  EXPECT_EQ(Merged(R"({"z":1,"z":3})", R"({"z":null})"), "{}");
  EXPECT_EQ(Merged(R"({"z":1})", R"({"z":null,"z":2})"), R"({"z":2})");
}

TEST(MergePatch, HandlesManyKeys) {
  std::string payload = "{";
  std::string patch = "{";
  for (int i = 0; i < 50'000; ++i) {
    payload += '"' + std::to_string(i) + "\":0,";
    patch += '"' + std::to_string(i) + "\":null,";
  }
  EXPECT_EQ(Merged(payload + R"("z":1})", patch + R"("y":2})"), R"({"z":1,"y":2})");
}

TEST(MergePatch, HoldsTheSizeLimit) {
  EXPECT_EQ(Merged(OfSize(kMaxPayloadBytes - 6), R"({"b":1})").size(), kMaxPayloadBytes);
  const absl::Status status = MergePatch(OfSize(kMaxPayloadBytes - 5), R"({"b":1})").status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_THAT(std::string(status.message()), HasSubstr("1048577 bytes"));
}

}  // namespace
}  // namespace sixhop
