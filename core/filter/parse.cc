// From a filter's text to its tree.
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/invalid.h"
#include "core/filter/filter.h"
#include "core/filter/tree.h"
#include "core/model/json.h"
#include "core/model/limits.h"

namespace sixhop {
namespace {

using Element = simdjson::dom::element;
using Kind = Value::Kind;
using Test = Condition::Test;
using Parsed = absl::StatusOr<Condition>;

// Each level of a filter takes at most an array and an object.
constexpr size_t kMaxFilterBrackets = 2 * kMaxFilterDepth + 2;

absl::Status WrongType(Element found, const char* wanted) {
  return Invalid("is ", JsonTypeName(found), "; use ", wanted);
}

// Runs before the parser, which would take many times the size of an oversized text.
absl::Status CheckSize(std::string_view json) {
  if (json.size() > kMaxRequestBytes) {
    return Invalid("has ", json.size(), " bytes; use at most ", kMaxRequestBytes);
  }
  if (json.size() < 2 * kMaxFilterValues) return absl::OkStatus();
  size_t values = 1;  // JSON has one more leaf than it has commas.
  size_t brackets = 0;
  for (size_t at = 0; at < json.size(); at = json[at] == '"' ? SkipJsonString(json, at) : at + 1) {
    const char c = json[at];
    if (c == ',' && ++values > kMaxFilterValues) {
      return Invalid("has more than ", kMaxFilterValues, " values; split it over several calls");
    }
    if ((c == '{' || c == '[') && ++brackets > kMaxFilterBrackets) {
      return JsonTooDeep(kMaxFilterDepth);
    }
    if ((c == '}' || c == ']') && brackets > 0) --brackets;
  }
  return absl::OkStatus();
}

bool IsConstant(const Condition& condition) {
  return (condition.test == Test::kAll || condition.test == Test::kAny) &&
         condition.children.empty();
}

Condition Not(Condition condition) {
  if (IsConstant(condition))
    return {.test = condition.test == Test::kAll ? Test::kAny : Test::kAll};
  condition.negated = !condition.negated;
  return condition;
}

Parsed Not(Parsed parsed) { return parsed.ok() ? Not(*std::move(parsed)) : std::move(parsed); }

// Builds a kAll or a kAny: flat, without constants, and without a level for a single child.
class Group {
 public:
  explicit Group(Test test) : test_(test), whole_{.test = test} {}

  void Add(Condition child) {
    if (IsConstant(whole_)) {
      if (whole_.test == test_) whole_ = std::move(child);
    } else if (IsConstant(child)) {
      if (child.test != test_) whole_ = std::move(child);
    } else {
      if (!IsSameGroup(whole_)) Append(std::exchange(whole_, {.test = test_}));
      Append(std::move(child));
    }
  }
  Condition Take() { return std::move(whole_); }

 private:
  bool IsSameGroup(const Condition& other) const { return other.test == test_ && !other.negated; }
  void Append(Condition child) {
    if (IsSameGroup(child)) {
      std::ranges::move(child.children, std::back_inserter(whole_.children));
    } else {
      whole_.children.push_back(std::move(child));
    }
  }

  Test test_;
  Condition whole_;
};

Condition Within(uint32_t field, Interval interval) {
  return {.test = Test::kWithin, .field = field, .interval = interval};
}

Condition Exists(uint32_t field) { return Within(field, {}); }

Condition Among(uint32_t field, std::vector<Value> values) {
  if (values.empty()) return {.test = Test::kAny};
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool has_null = values[0].kind() == Kind::kNull;
  Condition among{.test = Test::kAmong, .field = field, .values = std::move(values)};
  if (!has_null) return among;
  Group either(Test::kAny);
  either.Add(std::move(among));
  either.Add(Not(Exists(field)));
  return either.Take();
}

class Parser {
 public:
  explicit Parser(FilterTree& tree) : tree_(tree) {}

  // An object of fields and logical operators.
  Parsed ParseFilter(Element filter, size_t depth) {
    if (!filter.is_object()) return WrongType(filter, R"(a JSON object, such as {"year": 2020})");
    if (depth > kMaxFilterDepth) return JsonTooDeep(kMaxFilterDepth);
    Group all(Test::kAll);
    for (const auto [key, operand] : simdjson::dom::object(filter)) {
      SIXHOP_ASSIGN_OR_RETURN(Condition member, ParseMember(key, operand, depth));
      all.Add(std::move(member));
    }
    return all.Take();
  }

 private:
  static Parsed At(std::string_view key, Parsed parsed) {
    if (parsed.ok()) return parsed;
    return Annotate(parsed.status(), Quote(key));
  }

  Parsed ParseMember(std::string_view key, Element operand, size_t depth) {
    if (!key.starts_with('$')) return At(key, ParseField(FieldNumber(key), operand, depth));
    if (key == "$id") return At(key, ParseField(kIdField, operand, depth));
    if (key == "$and") return At(key, ParseList(Test::kAll, operand, depth));
    if (key == "$or") return At(key, ParseList(Test::kAny, operand, depth));
    if (key == "$not") return At(key, Not(ParseFilter(operand, depth + 1)));
    return Invalid("unknown operator ", Quote(key), " in place of a field; use a field's name, ",
                   R"($id, $and, $or or $not, and put comparisons under a field, as in )",
                   R"({"year": {"$gt": 2020}})");
  }

  Parsed ParseList(Test test, Element list, size_t depth) {
    if (!list.is_array()) return WrongType(list, "an array of filters");
    Group group(test);
    size_t index = 0;
    for (const Element item : simdjson::dom::array(list)) {
      Parsed child = ParseFilter(item, depth + 1);
      if (!child.ok()) return Annotate(child.status(), absl::StrCat("item ", index));
      group.Add(*std::move(child));
      ++index;
    }
    return group.Take();
  }

  // What stands after a field's name: a value to equal, or an object of operators.
  Parsed ParseField(uint32_t field, Element operand, size_t depth) {
    if (depth > kMaxFilterDepth) return JsonTooDeep(kMaxFilterDepth);
    if (!operand.is_object()) return ParseEquals(field, operand);
    const simdjson::dom::object operators(operand);
    if (operators.size() == 0) return Invalid("has no operator; use one, such as $eq or $exists");
    Group all(Test::kAll);
    for (const auto [name, argument] : operators) {
      SIXHOP_ASSIGN_OR_RETURN(Condition one, At(name, ParseOperator(field, name, argument, depth)));
      all.Add(std::move(one));
    }
    return all.Take();
  }

  Parsed ParseOperator(uint32_t field, std::string_view name, Element operand, size_t depth) {
    if (name == "$eq") return ParseEquals(field, operand);
    if (name == "$ne") return Not(ParseEquals(field, operand));
    if (name == "$gt" || name == "$gte" || name == "$lt" || name == "$lte") {
      return ParseComparison(field, name, operand);
    }
    if (name == "$in" || name == "$nin" || name == "$all") return ParseSet(field, name, operand);
    if (name == "$not") return Not(ParseField(field, operand, depth + 1));
    if (name == "$exists") {
      if (!operand.is_bool()) return WrongType(operand, "true or false");
      return operand.get_bool().value_unsafe() ? Exists(field) : Not(Exists(field));
    }
    if (name == "$prefix") {
      if (!operand.is_string()) return WrongType(operand, "a string");
      return Within(field, Keep(field, ValueOf(operand), '\xFF'));  // No UTF-8 text has this byte.
    }
    if (!name.starts_with('$')) {
      return Invalid(R"(is not an operator; name a nested field with dots, as in {"a.b": 1})");
    }
    return Invalid("unknown operator for a field; use $eq, $ne, $gt, $gte, $lt, $lte, $in, $nin, ",
                   "$all, $exists, $prefix or $not");
  }

  Parsed ParseEquals(uint32_t field, Element operand) {
    SIXHOP_ASSIGN_OR_RETURN(const Value value, ParseScalar(field, operand));
    return Among(field, {value});
  }

  Parsed ParseComparison(uint32_t field, std::string_view name, Element operand) {
    const bool is_string = operand.is_string();
    if (!is_string && !operand.is_number()) return WrongType(operand, "a number or a string");
    const Value value = ValueOf(operand);
    const Interval equal =
        is_string ? Keep(field, value, '\0') : Interval{value, value.NextNumber()};
    Interval range{Value(value.kind()), Value(is_string ? Kind::kOther : Kind::kString)};
    if (name == "$gt") range.low = equal.high;
    if (name == "$gte") range.low = equal.low;
    if (name == "$lt") range.high = equal.low;
    if (name == "$lte") range.high = equal.high;
    return Within(field, range);
  }

  Parsed ParseSet(uint32_t field, std::string_view name, Element list) {
    if (!list.is_array()) return WrongType(list, "an array of values");
    const simdjson::dom::array items(list);
    std::vector<Value> values;
    values.reserve(items.size());
    for (const Element item : items) {
      const absl::StatusOr<Value> value = ParseScalar(field, item);
      if (!value.ok()) return Annotate(value.status(), absl::StrCat("item ", values.size()));
      values.push_back(*value);
    }
    if (name == "$in") return Among(field, std::move(values));
    if (name == "$nin") return Not(Among(field, std::move(values)));
    Group all(Test::kAll);
    for (const Value& value : values) all.Add(Among(field, {value}));
    return all.Take();
  }

  absl::StatusOr<Value> ParseScalar(uint32_t field, Element operand) {
    const Value value = ValueOf(operand);
    if (value.kind() == Kind::kOther) {
      return WrongType(operand,
                       "a string, number, boolean or null: match an array's elements with $in or "
                       "$all, and an object's members with dotted names");
    }
    return value.is_string() ? Keep(field, value, '\0').low : value;
  }

  // Copies a string into the tree. The interval runs from it to the same with `suffix` added.
  Interval Keep(uint32_t field, Value string, char suffix) {
    const size_t size = string.text().size();
    if (field != kIdField) tree_.longest_string_bytes = std::max(tree_.longest_string_bytes, size);
    tree_.strings.append(string.text()).push_back(suffix);
    const char* copy = tree_.strings.data() + tree_.strings.size() - size - 1;
    return {Value::String({copy, size}), Value::String({copy, size + 1})};
  }

  uint32_t FieldNumber(std::string_view name) {
    const auto [entry, added] = field_numbers_.try_emplace(name, tree_.fields.size());
    if (added) tree_.fields.emplace_back(name);
    return entry->second;
  }

  FilterTree& tree_;
  absl::flat_hash_map<std::string_view, uint32_t> field_numbers_;
};

absl::Status ParseInto(std::string_view json, FilterTree& tree) {
  SIXHOP_RETURN_IF_ERROR(CheckSize(json));
  JsonDocument document;
  SIXHOP_RETURN_IF_ERROR(document.Parse(json, kMaxFilterDepth));
  // A kept string and its suffix are shorter than the string was with its quotes.
  tree.strings.reserve(json.size());
  SIXHOP_ASSIGN_OR_RETURN(tree.root, Parser(tree).ParseFilter(document.root(), 1));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Filter> Filter::Parse(std::string_view json) {
  auto tree = std::make_shared<FilterTree>();
  SIXHOP_RETURN_IF_ERROR(Annotate(ParseInto(json, *tree), "filter"));
  return Filter(std::move(tree));
}

}  // namespace sixhop
