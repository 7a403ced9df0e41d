#include "core/model/payload.h"

#include <simdjson.h>

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/model/json.h"
#include "core/model/limits.h"

namespace sixhop {
namespace {

bool FitsDepth(simdjson::dom::element element, size_t levels) {
  if (element.is_object()) {
    if (levels == 0) return false;
    for (const auto member : simdjson::dom::object(element)) {
      if (!FitsDepth(member.value, levels - 1)) return false;
    }
  } else if (element.is_array()) {
    if (levels == 0) return false;
    for (const auto item : simdjson::dom::array(element)) {
      if (!FitsDepth(item, levels - 1)) return false;
    }
  }
  return true;
}

absl::Status TooLarge(const char* subject, size_t bytes) {
  return absl::InvalidArgumentError(
      absl::StrCat(subject, " ", bytes, " bytes; use at most ", kMaxPayloadBytes));
}

// A value as it was written, which a parser's tree does not keep. Only objects are taken apart,
// because a patch replaces everything else whole.
struct Written {
  bool is_object() const { return text[0] == '{'; }

  std::string_view key;  // With its quotes and escapes.
  std::string_view text;
  std::vector<Written> members;
};

// The offset of the next token, in valid JSON.
size_t SkipSeparators(std::string_view json, size_t at) {
  return json.find_first_not_of(" \t\r\n,:", at);
}

size_t SkipArray(std::string_view json, size_t at) {
  size_t depth = 0;
  do {
    if (json[at] == '[') ++depth;
    if (json[at] == ']') --depth;
    at = json[at] == '"' ? SkipJsonString(json, at) : at + 1;
  } while (depth > 0);
  return at;
}

// Reads the next value of valid JSON, and moves `at` past it.
Written ReadValue(std::string_view json, size_t& at) {
  Written value;
  const size_t begin = at = SkipSeparators(json, at);
  if (json[at] == '{') {
    for (++at; json[at = SkipSeparators(json, at)] != '}';) {
      const std::string_view key = ReadValue(json, at).text;
      value.members.push_back(ReadValue(json, at));
      value.members.back().key = key;
    }
    ++at;
  } else if (json[at] == '[') {
    at = SkipArray(json, at);
  } else if (json[at] == '"') {
    at = SkipJsonString(json, at);
  } else {
    at = json.find_first_of(" \t\r\n,}", at);
  }
  value.text = json.substr(begin, at - begin);
  return value;
}

Written ReadObject(std::string_view json) {
  size_t at = 0;
  return ReadValue(json, at);
}

// "\u0061" and "a" are one key.
std::string Unescape(std::string_view key) {
  if (!key.contains('\\')) return std::string(key.substr(1, key.size() - 2));
  JsonDocument document;
  SIXHOP_CHECK(document.Parse(key, kMaxPayloadDepth).ok());
  return std::string(document.root().get_string().value_unsafe());
}

// What one key holds on either side. Of a repeated key, the last value counts.
struct Pairing {
  std::string_view key;
  const Written* old = nullptr;
  const Written* change = nullptr;
};

std::vector<Pairing> PairMembers(const Written* target, const Written& patch) {
  std::vector<Pairing> pairings;
  absl::flat_hash_map<std::string, size_t> places;
  const auto pairing = [&](const Written& member) -> Pairing& {
    const auto [place, added] = places.try_emplace(Unescape(member.key), pairings.size());
    if (added) pairings.push_back({.key = member.key});
    return pairings[place->second];
  };
  if (target != nullptr) {
    places.reserve(target->members.size());
    for (const Written& member : target->members) pairing(member).old = &member;
  }
  for (const Written& member : patch.members) pairing(member).change = &member;
  return pairings;
}

void AppendMerged(const Written* target, const Written& patch, std::string& out) {
  if (!patch.is_object()) {
    out += patch.text;
    return;
  }
  out += '{';
  const size_t start = out.size();
  for (const auto& [key, old, change] : PairMembers(target, patch)) {
    if (change != nullptr && change->text == "null") continue;
    if (out.size() > start) out += ',';
    out += key;
    out += ':';
    if (change != nullptr) {
      AppendMerged(old, *change, out);
    } else {
      out += old->text;
    }
  }
  out += '}';
}

}  // namespace

absl::Status ValidatePayload(std::string_view payload) {
  if (payload.size() > kMaxPayloadBytes) return TooLarge("has", payload.size());
  JsonDocument document;
  SIXHOP_RETURN_IF_ERROR(document.Parse(payload, kMaxPayloadDepth));
  const simdjson::dom::element root = document.root();
  if (!root.is_object()) {
    return absl::InvalidArgumentError(
        absl::StrCat("is ", JsonTypeName(root), R"(; use a JSON object, such as {"key": 1})"));
  }
  return FitsDepth(root, kMaxPayloadDepth) ? absl::OkStatus() : JsonTooDeep(kMaxPayloadDepth);
}

absl::StatusOr<std::string> MergePatch(std::string_view payload, std::string_view patch) {
  const Written target = ReadObject(payload.empty() ? "{}" : payload);
  std::string merged;
  merged.reserve(payload.size() + patch.size());
  AppendMerged(&target, ReadObject(patch), merged);
  if (merged.size() > kMaxPayloadBytes) {
    return TooLarge("the patched payload would have", merged.size());
  }
  return merged;
}

}  // namespace sixhop
