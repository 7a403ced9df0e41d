// Holds the indexes to the plain evaluator, under random changes and random filters.
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "tests/core/filter/indexed_points.h"

namespace sixhop::test {
namespace {

// Enough for a dozen bins a field.
constexpr size_t kIds = 9'000;

// Each has a shape of its own, and all but the last two have one value a point.
const std::vector<std::string> kFields = {"few",  "skewed", "wide",  "time",
                                          "name", "mixed",  "m.tags"};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }
  std::string Id() { return std::to_string(Below(kIds)); }

  std::string Payload() {
    ++time_;
    if (Below(50) == 0) return "";
    std::string payload = "{";
    for (size_t field = 0; field < 5; ++field) {
      if (Below(20) == 0) continue;
      payload += '"' + kFields[field] + "\":";
      payload += (kFields[field] == "time" ? std::to_string(time_) : Scalar(kFields[field])) + ",";
    }
    const std::vector<std::string> mixed = {Scalar("mixed"), "{}", List("mixed", 3),
                                            "[" + List("mixed", 3) + "]"};
    payload += R"("mixed":)" + mixed[Below(mixed.size())];
    return payload + R"(,"m":[{"tags":)" + List("m.tags", Below(500) == 0 ? 600 : 4) + "},{}]}";
  }

  std::string Filter(int depth = 0) {
    switch (depth < 2 ? Below(9) : 9) {
      case 0:
        return R"({"$not":)" + Filter(depth + 1) + "}";
      case 1:
      case 2: {
        std::string filter = Below(2) == 0 ? R"({"$and":[)" : R"({"$or":[)";
        for (size_t more = Below(3); more > 0; --more) filter += Filter(depth + 1) + ",";
        return filter + Filter(depth + 1) + "]}";
      }
      default: {
        const std::string field = Below(10) == 0 ? "$id" : kFields[Below(kFields.size())];
        std::string filter = "{\"" + field + "\":{" + Operator(field);
        if (Below(2) == 0) filter += "," + Operator(field);
        return filter + "}}";
      }
    }
  }

 private:
  std::string Scalar(const std::string& field) {
    if (field == "few") return std::to_string(Below(5));
    if (field == "skewed") return std::to_string(Below(3) == 0 ? Below(200) : 100);
    if (field == "wide") return std::to_string(Below(20'000)) + (Below(2) == 0 ? ".5" : "");
    if (field == "time") return std::to_string(Below(time_ + 1));
    if (field == "name" || field == "$id") return '"' + Id() + '"';
    if (field == "m.tags") return std::to_string(Below(300));
    const std::vector<std::string> mixed = {"null", "true", "false", Scalar("few"), Scalar("name")};
    return mixed[Below(mixed.size())];
  }

  std::string List(const std::string& field, size_t limit) {
    std::string list = "[";
    for (size_t more = Below(limit); more > 0; --more)
      list += Scalar(field) + (more > 1 ? "," : "");
    return list + "]";
  }

  std::string Operator(const std::string& field) {
    const std::vector<std::string> names = {"$eq", "$ne",     "$in",    "$nin", "$all",
                                            "$gt", "$gte",    "$lt",    "$lte", "$gt",
                                            "$lt", "$prefix", "$exists"};
    const std::string& name = names[Below(names.size())];
    std::string operand = Scalar(field);
    if (name.ends_with("in")) {
      operand = List(field, Below(2) == 0 ? 5 : 600);
    } else if (name == "$all") {
      operand = List(field, 3);
    } else if (name == "$prefix") {
      operand = '"' + Id().substr(0, Below(3)) + '"';
    } else if (name == "$exists") {
      operand = Below(2) == 0 ? "true" : "false";
    } else if (field == "mixed" && name != "$eq" && name != "$ne") {
      operand = Scalar(Below(2) == 0 ? "few" : "name");
    }
    return '"' + name + "\":" + operand;
  }

  std::mt19937 random_;
  size_t time_ = 0;
};

class IndexProperty : public ::testing::TestWithParam<uint32_t> {
 protected:
  void Change(size_t count, size_t erase_percent) {
    for (size_t i = 0; i < count; ++i) {
      const std::string id = generator_.Id();
      if (generator_.Below(100) < erase_percent) {
        points_.Erase(id);
      } else {
        points_.Set(id, generator_.Payload());
      }
    }
  }

  void BuildAmidChanges(const std::vector<std::string>& fields) {
    const auto before = points_.points();
    points_.indexes().Begin(fields);
    for (const auto& [id, point] : before) {
      Change(generator_.Below(4) == 0 ? 1 : 0, 30);
      if (!point.payload.empty()) points_.indexes().Fill(point.slot, point.payload);
    }
    points_.indexes().Finish();
  }

  void ExpectAgreement(const char* when) {
    for (int i = 0; i < 25; ++i) {
      const std::string json = generator_.Filter();
      const Filter filter = Parsed(json);
      ASSERT_TRUE(points_.ByIndexes(filter) == points_.ByEvaluator(filter)) << when << ": " << json;
    }
  }

  Generator generator_{GetParam()};
  IndexedPoints points_;
};

TEST_P(IndexProperty, IndexesAgreeWithThePlainEvaluator) {
  BuildAmidChanges({"few", "time", "mixed"});
  Change(2 * kIds, 5);
  BuildAmidChanges(kFields);
  ExpectAgreement("built");
  Change(kIds, 20);
  ExpectAgreement("churned");
  points_.Renumber();
  ExpectAgreement("renumbered");
  Change(2 * kIds, 95);
  ExpectAgreement("shrunk");
  points_.Renumber();
  Change(kIds, 0);
  ExpectAgreement("grown");
  for (size_t id = 0; id < kIds; ++id) points_.Erase(std::to_string(id));
  ExpectAgreement("emptied");
  Change(100, 0);
  ExpectAgreement("refilled");
}

INSTANTIATE_TEST_SUITE_P(Seeds, IndexProperty, ::testing::Values(1, 2, 3));

}  // namespace
}  // namespace sixhop::test
