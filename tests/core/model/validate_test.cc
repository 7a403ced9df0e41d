#include "core/model/validate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <string>
#include <vector>

#include "core/model/limits.h"

namespace sixhop {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Vector = std::vector<float>;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::string Refusal(const absl::Status& status) {
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

absl::Status Check(const Operation& operation) {
  return ValidateOperation(operation, 2, Metric::kL2);
}

TEST(ValidateName, AllowsOnlyPlainNames) {
  for (const std::string& name :
       {std::string("Docs_v1.2-b"), std::string(kMaxNameCharacters, 'a')}) {
    EXPECT_TRUE(ValidateName("alias", name).ok()) << name;
  }
  const std::vector<std::string> refused = {"",
                                            "..",
                                            "a/b",
                                            "-a",
                                            "a b",
                                            "é",
                                            std::string("a\0", 2),
                                            std::string(kMaxNameCharacters + 1, 'a')};
  for (const std::string& name : refused) {
    EXPECT_THAT(Refusal(ValidateName("alias", name)), StartsWith("alias is " + Quote(name)));
  }
}

TEST(ValidateConfig, HoldsEachRange) {
  const auto check = [](uint32_t dimension, CollectionOptions options) {
    return ValidateConfig({.name = "docs", .dimension = dimension, .options = options});
  };
  EXPECT_TRUE(check(1, {.m = kMinM, .ef_construction = kMinEfConstruction}).ok());
  EXPECT_TRUE(check(kMaxDimension, {.m = kMaxM, .ef_construction = kMaxEfConstruction}).ok());
  EXPECT_THAT(Refusal(check(0, {})), StartsWith("dimension is 0; use 1 to 16384"));
  EXPECT_THAT(Refusal(check(kMaxDimension + 1, {})), StartsWith("dimension is 16385"));
  for (const uint32_t m : {kMinM - 1, kMaxM + 1}) {
    EXPECT_THAT(Refusal(check(1, {.m = m})), StartsWith("m is"));
  }
  for (const uint32_t ef : {kMinEfConstruction - 1, kMaxEfConstruction + 1}) {
    EXPECT_THAT(Refusal(check(1, {.ef_construction = ef})), StartsWith("ef_construction is"));
  }
  EXPECT_THAT(Refusal(ValidateConfig({.dimension = 1})), StartsWith("name is"));
}

TEST(ValidateIds, NamesTheRow) {
  const auto check = [](const std::string& id) {
    return ValidateIds(std::vector<std::string_view>{"first", id});
  };
  EXPECT_TRUE(check(std::string(kMaxIdBytes, 'a')).ok());
  EXPECT_THAT(Refusal(check("")), HasSubstr("row 1: id is empty"));
  EXPECT_THAT(Refusal(check(std::string(kMaxIdBytes + 1, 'a'))), HasSubstr("row 1: id has 513"));
  EXPECT_THAT(Refusal(check("a\xFF")), AllOf(HasSubstr("row 1"), HasSubstr("UTF-8")));
}

TEST(ValidateVector, FindsWhatIsNotFiniteInEveryPlace) {
  for (size_t at = 0; at < 33; ++at) {
    for (const float bad : {kNan, kInfinity, -kInfinity}) {
      Vector vector(33, 1);
      vector[at] = bad;
      EXPECT_THAT(Refusal(ValidateVector(vector, 33, Metric::kDot)),
                  HasSubstr("vector[" + std::to_string(at) + "]"));
    }
  }
}

TEST(ValidateVector, ChecksDimensionAndLength) {
  EXPECT_THAT(Refusal(ValidateVector(Vector(3), 4, Metric::kL2)),
              AllOf(HasSubstr("3 components"), HasSubstr("is 4")));
  EXPECT_TRUE(ValidateVector(Vector(16, 1e15F), 16, Metric::kL2).ok());
  for (const float huge : {1e19F, std::numeric_limits<float>::max()}) {
    EXPECT_THAT(Refusal(ValidateVector(Vector(16, huge), 16, Metric::kL2)), HasSubstr("overflow"));
  }
}

TEST(ValidateVector, RefusesZeroUnderCosineAlone) {
  EXPECT_THAT(Refusal(ValidateVector(Vector{0, -0.0F}, 2, Metric::kCosine)), HasSubstr("zero"));
  EXPECT_TRUE(ValidateVector(Vector{0, 1e-44F}, 2, Metric::kCosine).ok());
  EXPECT_TRUE(ValidateVector(Vector(2), 2, Metric::kL2).ok());
  EXPECT_TRUE(ValidateVector(Vector(2), 2, Metric::kDot).ok());
}

TEST(ValidateOperation, NamesTheRowOfAnUpsert) {
  const Vector good = {1, 2};
  const Vector bad = {1, kNan};
  const auto check = [&](PointInput point) { return Check(Upsert{{{"a", good, "{}"}, point}}); };
  EXPECT_TRUE(check({.id = "b"}).ok());
  EXPECT_THAT(Refusal(check({"", good})), StartsWith("row 1: id"));
  EXPECT_THAT(Refusal(check({"b", bad})), StartsWith(R"(row 1 (id "b"): vector[1] is NaN)"));
  EXPECT_THAT(Refusal(check({"b", good, "[]"})), StartsWith(R"(row 1 (id "b"): payload: is an)"));
}

TEST(ValidateOperation, RefusesTwoWaysToSelect) {
  EXPECT_TRUE(Check(Delete{}).ok());
  EXPECT_TRUE(Check(Delete{{.filter = "{}", .all = true}}).ok());
  EXPECT_THAT(Refusal(Check(Delete{{.ids = {"a"}, .filter = "{}"}})), HasSubstr("with filter"));
  EXPECT_THAT(Refusal(Check(UpdatePayload{{.ids = {"a"}, .all = true}, "{}"})),
              HasSubstr("with all"));
  EXPECT_THAT(Refusal(Check(Delete{{.ids = {""}}})), HasSubstr("ids, row 0"));
}

TEST(ValidateOperation, WantsAnObjectAsPatch) {
  EXPECT_TRUE(Check(UpdatePayload{{.ids = {"a"}}, R"({"a":null})"}).ok());
  for (const char* patch : {"", "null", "{"}) {
    EXPECT_THAT(Refusal(Check(UpdatePayload{{.ids = {"a"}}, patch})), StartsWith("patch: "));
  }
}

TEST(ValidateSearchOptions, HoldsEachRange) {
  EXPECT_TRUE(ValidateSearchOptions({.k = kMaxK, .max_distance = -1, .ef = kMaxEf}).ok());
  for (const uint32_t k : {0U, kMaxK + 1}) {
    EXPECT_THAT(Refusal(ValidateSearchOptions({.k = k})), StartsWith("k is"));
  }
  for (const uint32_t ef : {0U, kMaxEf + 1}) {
    EXPECT_THAT(Refusal(ValidateSearchOptions({.ef = ef})), StartsWith("ef is"));
  }
  EXPECT_THAT(Refusal(ValidateSearchOptions({.ef = 10, .exact = true})), HasSubstr("exact"));
  EXPECT_THAT(Refusal(ValidateSearchOptions({.max_distance = kNan})), StartsWith("max_distance"));
}

TEST(ValidateQueries, ChecksShapeRowsAndHits) {
  const auto check = [](const Vector& queries, uint32_t k) {
    return ValidateQueries(queries, k, 2, Metric::kL2);
  };
  const size_t most = kMaxBatchHits / kMaxK;
  EXPECT_TRUE(check(Vector(2 * most), kMaxK).ok());
  EXPECT_THAT(Refusal(check(Vector(2 * most + 2), kMaxK)), HasSubstr("fewer queries"));
  EXPECT_THAT(Refusal(check(Vector(3), 1)), HasSubstr("not a multiple"));
  EXPECT_THAT(Refusal(check({1, 2, kNan, 4}, 1)), StartsWith("row 1: vector[0]"));
}

}  // namespace
}  // namespace sixhop
