// A result as named values, each in a form for programs and a form for people. So a command
// describes its result once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sixhop::cli {

struct Field {
  std::string name;
  std::string json;
  std::string text;  // Not yet escaped for a terminal.
};

using Record = std::vector<Field>;

// `value` is valid UTF-8.
Field TextField(std::string name, std::string_view value);
Field TextsField(std::string name, std::span<const std::string> values);
Field CountField(std::string name, uint64_t value);
Field CountsField(std::string name, std::span<const uint32_t> values);
Field BytesField(std::string name, uint64_t bytes);
Field BoolField(std::string name, bool value);
// Its JSON reads back as the same float32.
Field FloatField(std::string name, float value);
// Null if the value is absent or not finite, which JSON cannot hold.
Field OptionalFloatField(std::string name, std::optional<double> value);
// People see only the first components. Empty is null.
Field VectorField(std::span<const float> vector);
// The text as it was stored. Empty is null.
Field PayloadField(std::string_view payload);

std::string ToJson(const Record& record);

}  // namespace sixhop::cli
