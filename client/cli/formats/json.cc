#include "client/cli/formats/json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/input.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/source.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(Input::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

absl::Status Malformed(simdjson::error_code error) {
  if (error == simdjson::UTF8_ERROR) return Invalid("the line is not valid UTF-8");
  return Invalid("the line is not one whole JSON object: ", simdjson::error_message(error));
}

// simdjson finds where the numbers start, but would round them twice, by way of double.
absl::Status ReadComponents(ondemand::value value, std::span<std::string_view> tokens,
                            std::vector<float>& vector) {
  size_t count = 0;
  for (auto element : value.get_array()) {
    if (count == tokens.size()) return TooManyComponents();
    if (const auto error = element.raw_json_token().get(tokens[count++])) return Malformed(error);
  }
  vector.resize(count);
  const size_t parsed = ParsePaddedFloats(tokens.first(count), '.', vector.data());
  return parsed == count ? absl::OkStatus() : NotAComponent(Trim(tokens[parsed]));
}

absl::Status ReadValue(ondemand::value value, JsonField& field) {
  if (const auto error = simdjson::to_json_string(value).get(field.json)) return Malformed(error);
  field.json = Trim(field.json);
  std::string_view text;
  if (field.json.starts_with('"') && value.get_string().get(text) == simdjson::SUCCESS) {
    field.text = text;
  }
  return absl::OkStatus();
}

// A sign, nine digits, a point and an exponent.
constexpr size_t kMaxFloatBytes = 15;

char* PrintFloat(float value, char* text) {
  char* const end = std::to_chars(text, text + kMaxFloatBytes, value).ptr;
  // Other programs read "-0" as an integer, which has no sign.
  return value == 0 && std::signbit(value) ? std::copy_n(".0", 2, end) : end;
}

// Readies an object's text for one more member, by taking off its closing brace.
void Reopen(std::string& object) {
  const std::string_view members = Trim(Trim(object).substr(object.empty() ? 0 : 1));
  if (members.size() <= 1) {
    object = '{';
  } else {
    object.resize(object.rfind('}'));
    object += ',';
  }
}

}  // namespace

struct JsonParser::Parsers {
  ondemand::parser lazy;
  simdjson::dom::parser strict;
  std::vector<std::string_view> tokens;
};

JsonParser::JsonParser() : parsers_(std::make_unique<Parsers>()) {}
JsonParser::~JsonParser() = default;

absl::Status JsonParser::SplitObject(std::string_view line,
                                     std::optional<std::string_view> vector_key,
                                     std::vector<JsonField>& fields, std::vector<float>& vector) {
  fields.clear();
  if (!line.starts_with('{')) return Invalid("the line is not a JSON object: ", Quote(line));
  // A line holds fewer numbers than bytes.
  std::vector<std::string_view>& tokens = parsers_->tokens;
  tokens.resize(std::max(tokens.size(), std::min<size_t>(line.size(), kMaxDimension)));
  ondemand::document document;
  if (const auto error =
          parsers_->lazy.iterate(line, line.size() + Input::kPaddingBytes).get(document)) {
    return Malformed(error);
  }
  for (auto member : document.get_object()) {
    JsonField& field = fields.emplace_back();
    if (const auto error = member.unescaped_key().get(field.key)) return Malformed(error);
    ondemand::value value = member.value().value_unsafe();
    auto type = ondemand::json_type::null;
    if (const auto error = value.type().get(type)) {
      const std::string_view token = Trim(value.raw_json_token());
      return Within(Cat("field ", Quote(field.key)),
                    token.empty()
                        ? Malformed(error)
                        : Invalid(Quote(token), " is no JSON value; quote it, or write null"));
    }
    const bool is_vector = type == ondemand::json_type::array && field.key == vector_key;
    RETURN_IF_ERROR(is_vector ? ReadComponents(value, tokens, vector) : ReadValue(value, field));
  }
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    return Invalid("more follows the JSON object; write one object a line");
  }
  return absl::OkStatus();
}

bool JsonParser::IsContainer(std::string_view text) {
  return (text.starts_with('[') || text.starts_with('{')) &&
         parsers_->strict.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

bool IsJsonNumber(std::string_view text) {
  const auto skip = [&](std::string_view one_of) {
    const bool found = !text.empty() && one_of.contains(text[0]);
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto skip_digits = [&] {
    const size_t count = std::find_if_not(text.begin(), text.end(), IsDigit) - text.begin();
    text.remove_prefix(count);
    return count;
  };
  skip("-");
  if (!skip("0") && skip_digits() == 0) return false;
  if (skip(".") && skip_digits() == 0) return false;
  if (skip("eE")) {
    skip("+-");
    // A longer exponent may pass the range of a double, and is likelier part of a code.
    if (const size_t count = skip_digits(); count == 0 || count > 2) return false;
  }
  return text.empty();
}

void AppendJsonString(std::string_view text, std::string& json) {
  json += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      json += {'\\', c};
    } else if (c == '\n' || c == '\r' || c == '\t') {
      json += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (static_cast<unsigned char>(c) < ' ') {
      absl::StrAppend(&json, "\\u", absl::Hex(c, absl::kZeroPad4));
    } else {
      json += c;
    }
  }
  json += '"';
}

void AppendJsonFloat(float value, std::string& json) {
  std::array<char, kMaxFloatBytes> digits{};
  json.append(digits.data(), PrintFloat(value, digits.data()));
}

std::string VectorToJson(std::span<const float> vector) {
  if (vector.empty()) return "null";
  std::string json(1 + vector.size() * (kMaxFloatBytes + 1), '[');
  char* end = json.data() + 1;
  for (const float value : vector) {
    end = PrintFloat(value, end);
    *end++ = ',';
  }
  json.resize(end - json.data());
  json.back() = ']';
  return json;
}

std::string OnOneLine(std::string_view json) {
  std::string line(Trim(json));
  // Breaks are rare, and `find` passes the rest many bytes at a time.
  for (const char line_break : {'\n', '\r'}) {
    for (size_t at = 0; (at = line.find(line_break, at)) != std::string::npos;) line[at] = ' ';
  }
  return line;
}

void AddMember(std::string_view key, std::string_view json, std::string& object) {
  Reopen(object);
  AppendJsonString(key, object);
  object.append(":").append(json).append("}");
}

void AddMembers(std::string_view other_object, std::string& object) {
  if (object.empty()) {
    object = other_object;
  } else if (!other_object.empty() && Trim(Trim(other_object).substr(1)).size() > 1) {
    Reopen(object);
    object += Trim(other_object).substr(1);
  }
}

}  // namespace sixhop::formats
