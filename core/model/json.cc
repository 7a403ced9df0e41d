#include "core/model/json.h"

#include <simdjson.h>

#include <string>

#include "absl/strings/str_cat.h"

namespace sixhop {
namespace {

namespace ondemand = simdjson::ondemand;

// A parser holds about 15 bytes for each byte of the longest text that it has read.
constexpr size_t kMaxKeptParserTextBytes = size_t{64} << 10;
constexpr size_t kMaxLocatedDepth = 128;
constexpr size_t kShownBytes = 32;

thread_local std::unique_ptr<simdjson::dom::parser> spare_parser;

// Reads up to the first fault, and returns whether there was none.
bool ReadThrough(simdjson::simdjson_result<ondemand::value> value, size_t depth) {
  ondemand::json_type type = ondemand::json_type::null;
  if (depth > kMaxLocatedDepth || value.type().get(type)) return false;
  switch (type) {
    case ondemand::json_type::object:
      for (auto member : value.get_object()) {
        if (member.unescaped_key().error() || !ReadThrough(member.value(), depth + 1)) return false;
      }
      return true;
    case ondemand::json_type::array:
      for (auto item : value.get_array()) {
        if (!ReadThrough(item, depth + 1)) return false;
      }
      return true;
    case ondemand::json_type::string:
      return !value.get_string().error();
    case ondemand::json_type::number:
      return !value.get_number().error();
    case ondemand::json_type::boolean:
      return !value.get_bool().error();
    default:
      return value.raw_json_token().value_unsafe().starts_with("null");
  }
}

// simdjson's tree parser does not say where it stopped, but its cursor does.
std::string Place(std::string_view text) {
  const simdjson::padded_string padded(text);
  ondemand::parser parser;
  ondemand::document document;
  const char* stop = nullptr;
  if (!parser.iterate(padded).get(document)) {
    ReadThrough(document.get_value(), 0);
    if (!document.current_location().get(stop) && stop != padded.data()) {
      const size_t offset = stop - padded.data();
      return absl::StrCat("near byte ", offset, ", ", Quote(text.substr(offset, kShownBytes)));
    }
  }
  return absl::StrCat("in ", Quote(text));
}

const char* Remedy(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "encode it as UTF-8";
    case simdjson::NUMBER_ERROR:
      return "a number is malformed or too large: send integers beyond 64 bits as strings";
    case simdjson::UNCLOSED_STRING:
      return "close every string";
    case simdjson::UNESCAPED_CHARS:
      return "escape line breaks and other control characters in strings";
    case simdjson::STRING_ERROR:
      return "a string has an unknown escape or half of a surrogate pair";
    default:
      return "check brackets, commas and double quotes, and note that JSON has no NaN or Infinity";
  }
}

}  // namespace

JsonDocument::JsonDocument()
    : parser_(spare_parser ? std::move(spare_parser) : std::make_unique<simdjson::dom::parser>()) {}

JsonDocument::~JsonDocument() {
  if (parser_->capacity() <= kMaxKeptParserTextBytes) spare_parser = std::move(parser_);
}

absl::Status JsonDocument::Parse(std::string_view text, size_t depth_limit) {
  const simdjson::error_code error =
      text.empty() ? simdjson::EMPTY : parser_->parse(text.data(), text.size()).error();
  switch (error) {
    case simdjson::SUCCESS:
      return absl::OkStatus();
    case simdjson::MEMALLOC:
      return absl::ResourceExhaustedError("no memory to parse JSON");
    case simdjson::EMPTY:
      return absl::InvalidArgumentError("is empty; use a JSON object");
    case simdjson::DEPTH_ERROR:
      return JsonTooDeep(depth_limit);
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("invalid JSON ", Place(text), "; ", Remedy(error)));
  }
}

simdjson::dom::element JsonDocument::root() const { return parser_->doc.root(); }

absl::Status JsonTooDeep(size_t depth_limit) {
  return absl::InvalidArgumentError(
      absl::StrCat("is nested more than ", depth_limit, " levels deep; flatten it"));
}

const char* JsonTypeName(simdjson::dom::element element) {
  if (element.is_object()) return "an object";
  if (element.is_array()) return "an array";
  if (element.is_string()) return "a string";
  if (element.is_bool()) return "a boolean";
  return element.is_null() ? "null" : "a number";
}

size_t SkipJsonString(std::string_view text, size_t quote) {
  for (size_t at = quote + 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return text.size();
}

}  // namespace sixhop
