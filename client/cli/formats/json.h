// JSON that keeps its text: values are cut out of their line, never converted and printed again.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sixhop::formats {

struct JsonField {
  std::string_view key;
  std::string_view json;                 // The value as it was written. Empty for the vector.
  std::optional<std::string_view> text;  // The value unescaped, if it is a valid string.
};

class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // Splits a JSON object into `fields`, which stay valid until the next call. An array under
  // `vector_key` goes to `vector` instead. Other arrays and objects are only checked for balance.
  // Input::kPaddingBytes readable bytes must follow `line`.
  absl::Status SplitObject(std::string_view line, std::optional<std::string_view> vector_key,
                           std::vector<JsonField>& fields, std::vector<float>& vector);

  // Whether `text` is a valid JSON array or object.
  bool IsContainer(std::string_view text);

 private:
  struct Parsers;
  std::unique_ptr<Parsers> parsers_;
};

bool IsUtf8(std::string_view text);

// Whether JSON's grammar takes `text` as a number. It does not take "007".
bool IsJsonNumber(std::string_view text);

void AppendJsonString(std::string_view text, std::string& json);

// With the fewest digits that give back its bits. Requires a finite value.
void AppendJsonFloat(float value, std::string& json);

// An array of such numbers, or null for an empty vector.
std::string VectorToJson(std::span<const float> vector);

// JSON text without line breaks, and without white space around it.
std::string OnOneLine(std::string_view json);

// Both add to an object's text, which is empty while it has no members.
void AddMember(std::string_view key, std::string_view json, std::string& object);
void AddMembers(std::string_view other_object, std::string& object);

}  // namespace sixhop::formats
