// Writes as users ask for them. The views borrow from the request for the length of the call.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace sixhop {

struct PointInput {
  std::string_view id;
  std::span<const float> vector;  // Empty for none.
  std::string_view payload;       // A JSON object, or empty for none.
};

enum class UpsertMode { kUpsert, kInsertOnly, kSkipExisting, kUpdateOnly };

// Ids, a filter or all. With none of them it selects nothing.
struct Selector {
  std::vector<std::string_view> ids;
  std::string_view filter;
  bool all = false;
};

struct Upsert {
  std::vector<PointInput> points;
  UpsertMode mode = UpsertMode::kUpsert;
  // If the points are a part of the request's, the row of each, for messages.
  std::vector<uint32_t> rows;
};

struct UpdatePayload {
  Selector selector;
  std::string_view patch;
};

struct Delete {
  Selector selector;
};

using Operation = std::variant<Upsert, UpdatePayload, Delete>;

// Null for an upsert.
inline const Selector* SelectorOf(const Operation& operation) {
  if (const auto* update = std::get_if<UpdatePayload>(&operation)) return &update->selector;
  if (const auto* deletion = std::get_if<Delete>(&operation)) return &deletion->selector;
  return nullptr;
}

}  // namespace sixhop
