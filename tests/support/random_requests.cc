#include "tests/support/random_requests.h"

#include <limits>

namespace sixhop::test {
namespace {

constexpr size_t kIds = 500;

template <class T, size_t N>
T Pick(RandomData& random, const T (&choices)[N]) {
  return choices[random.Below(N)];
}

}  // namespace

RandomRequests::RandomRequests(RandomData& random, uint32_t dimension)
    : random_(random), dimension_(dimension), recurring_(random.Gaussian(5, dimension)) {}

std::string_view RandomRequests::Id() {
  const size_t number = random_.Below(kIds);
  // Bytes over 127 sort after ASCII only where bytes are unsigned.
  return Keep((number % 7 == 0 ? "\u00e9" : "") + std::to_string(number));
}

std::vector<float> RandomRequests::Vector() {
  if (OneIn(6)) return recurring_[random_.Below(recurring_.size())];
  return random_.Gaussian(1, dimension_, OneIn(10) ? 4 : 1)[0];
}

std::string RandomRequests::Scalar() {
  return Pick<const char*>(random_, {"0", "1", "2", "2.0", "2.5", "-3", "null", "true", "false",
                                     R"("a")", R"("ab")", R"("b")", R"("")"});
}

std::string RandomRequests::Array() {
  std::string text;
  for (size_t n = random_.Below(4); n > 0; --n) text += (text.empty() ? "" : ",") + Scalar();
  return "[" + text + "]";
}

std::string RandomRequests::Payload() {
  std::string text;
  for (const std::string field : {"x", "y", "o"}) {
    if (OneIn(3)) continue;
    std::string value = OneIn(4) ? Array() : Scalar();
    if (field == "o" && !OneIn(4)) value.insert(0, R"({"x": )").append("}");
    text.append(text.empty() ? "\"" : ", \"").append(field).append("\":").append(value);
  }
  return "{" + text + "}";
}

std::string RandomRequests::Condition(int depth) {
  if (depth > 0 && OneIn(3)) {
    const std::string first = Condition(depth - 1);
    if (OneIn(4)) return R"({"$not":)" + first + "}";
    const std::string join = OneIn(2) ? R"({"$and":[)" : R"({"$or":[)";
    return join + first + "," + Condition(depth - 1) + "]}";
  }
  if (OneIn(8)) return R"({"$id":{"$prefix":")" + std::to_string(random_.Below(50)) + "\"}}";

  const auto field = Pick<std::string>(random_, {"x", "y", "o.x"});
  const auto name = Pick<std::string>(
      random_, {"eq", "eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "exists", "prefix"});
  std::string operand;
  if (name == "eq" || name == "ne") {
    operand = Scalar();
  } else if (name == "in" || name == "nin") {
    operand = Array();
  } else if (name == "exists") {
    operand = OneIn(2) ? "true" : "false";
  } else {
    operand = name == "prefix" || OneIn(3) ? R"("a")" : "2";
  }
  return "{\"" + field + "\":{\"$" + name + "\":" + operand + "}}";
}

std::string_view RandomRequests::Filter() { return OneIn(3) ? "" : Keep(Condition(2)); }

Projection RandomRequests::AnyProjection() { return {.vector = OneIn(2), .payload = !OneIn(4)}; }

SearchOptions RandomRequests::Search() {
  SearchOptions options{.k = Pick<uint32_t>(random_, {1, 10, 10, 60, 1000}),
                        .filter = Filter(),
                        .exact = OneIn(4),
                        .diagnostics = OneIn(2),
                        .projection = AnyProjection()};
  if (!options.exact && OneIn(3)) options.ef = Pick<uint32_t>(random_, {1, 20, 200});
  if (OneIn(6)) options.max_distance = 2 * random_.Normal();
  return options;
}

Selector RandomRequests::AnySelector() {
  if (OneIn(100)) return {.filter = OneIn(2) ? "{}" : "", .all = OneIn(2)};
  if (OneIn(50)) return {.filter = R"({"x":{"$near":1}})"};
  if (OneIn(4)) {
    const std::string first = Condition(0);
    return {.filter = Keep(R"({"$and":[)" + first + "," + Condition(1) + "]}")};
  }
  Selector selector;
  for (size_t n = random_.Below(30); n > 0; --n) selector.ids.push_back(Id());
  return selector;
}

Upsert RandomRequests::AnyUpsert() {
  using enum UpsertMode;
  Upsert upsert{.mode = Pick(random_, {kUpsert, kUpsert, kSkipExisting, kInsertOnly, kUpdateOnly})};
  // These two modes refuse nearly every long list.
  const bool strict = upsert.mode == kInsertOnly || upsert.mode == kUpdateOnly;
  for (size_t n = random_.Below(strict ? 3 : OneIn(8) ? 400 : 30); n > 0; --n) {
    std::vector<float>& vector = vectors_.emplace_back(OneIn(12) ? std::vector<float>() : Vector());
    if (!vector.empty() && OneIn(2000)) vector.back() = std::numeric_limits<float>::quiet_NaN();
    upsert.points.push_back({Id(), vector, OneIn(6) ? "" : Keep(Payload())});
  }
  return upsert;
}

std::vector<Operation> RandomRequests::Batch() {
  std::vector<Operation> operations;
  for (size_t n = OneIn(3) ? 2 + random_.Below(4) : 1; n > 0; --n) {
    if (OneIn(2)) {
      operations.emplace_back(AnyUpsert());
    } else if (OneIn(2)) {
      operations.emplace_back(UpdatePayload{AnySelector(), Keep(Payload())});
    } else {
      operations.emplace_back(Delete{AnySelector()});
    }
  }
  return operations;
}

}  // namespace sixhop::test
