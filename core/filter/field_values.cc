#include "core/filter/field_values.h"

#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "core/model/limits.h"

namespace sixhop {
namespace {

// Stops at one key more than a payload can nest, since such a path finds nothing anyway.
std::vector<std::string> SplitPath(std::string_view path) {
  constexpr std::string_view kEscapable = ".$\\";
  std::vector<std::string> keys(1);
  for (size_t at = 0; at < path.size() && keys.size() <= kMaxPayloadDepth; ++at) {
    if (path[at] == '.') {
      keys.emplace_back();
      continue;
    }
    if (path[at] == '\\' && path.substr(at + 1, 1).find_first_of(kEscapable) == 0) ++at;
    keys.back() += path[at];
  }
  return keys;
}

}  // namespace

Value ValueOf(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::STRING:
      return Value::String(element.get_string().value_unsafe());
    case Type::INT64:
      return Value::Integer(element.get_int64().value_unsafe());
    case Type::UINT64:
      return Value::Integer(element.get_uint64().value_unsafe());
    case Type::DOUBLE:
      return Value::Double(element.get_double().value_unsafe());
    case Type::BOOL:
      return Value(element.get_bool().value_unsafe() ? Value::Kind::kTrue : Value::Kind::kFalse);
    case Type::NULL_VALUE:
      return Value(Value::Kind::kNull);
    default:
      return Value(Value::Kind::kOther);
  }
}

FieldPaths::FieldPaths(std::span<const std::string> fields)
    : nodes_(1), field_count_(fields.size()) {
  for (uint32_t field = 0; field < fields.size(); ++field) {
    uint32_t node = 0;
    for (std::string& key : SplitPath(fields[field])) {
      node = nodes_[node].children.try_emplace(std::move(key), nodes_.size()).first->second;
      if (node == nodes_.size()) nodes_.emplace_back();
    }
    nodes_[node].fields.push_back(field);
  }
}

FieldValues::FieldValues(const FieldPaths& paths, std::string_view payload)
    : values_(paths.field_count_) {
  if (payload.empty() || values_.empty()) return;
  SIXHOP_CHECK(document_.Parse(payload, kMaxPayloadDepth).ok());
  Gather(paths, paths.nodes_[0], document_.root());
  for (auto& values : values_) {
    if (values.size() < 2) continue;
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
}

void FieldValues::Gather(const FieldPaths& paths, const FieldPaths::Node& node,
                         simdjson::dom::element element) {
  if (element.is_array()) {
    const simdjson::dom::array items(element);
    for (const simdjson::dom::element item : items) Gather(paths, node, item);
    if (items.size() > 0) return;
  }
  for (const uint32_t field : node.fields) values_[field].push_back(ValueOf(element));
  if (node.children.empty() || !element.is_object()) return;

  struct Hit {
    uint32_t child;
    uint32_t order;
    simdjson::dom::element value;
  };
  absl::InlinedVector<Hit, 8> hits;
  for (const auto [key, value] : simdjson::dom::object(element)) {
    const auto child = node.children.find(absl::string_view(key.data(), key.size()));
    if (child == node.children.end()) continue;
    hits.push_back({child->second, static_cast<uint32_t>(hits.size()), value});
  }
  // Of a repeated key, the last value counts.
  std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.child, hit.order); });
  for (size_t i = 0; i < hits.size(); ++i) {
    if (i + 1 < hits.size() && hits[i + 1].child == hits[i].child) continue;
    Gather(paths, paths.nodes_[hits[i].child], hits[i].value);
  }
}

}  // namespace sixhop
