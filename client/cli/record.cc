#include "client/cli/record.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/formats/json.h"

namespace sixhop::cli {
namespace {

constexpr size_t kMaxShownComponents = 6;

void AppendString(std::string* out, std::string_view text) {
  formats::AppendJsonString(text, *out);
}

}  // namespace

Field TextField(std::string name, std::string_view value) {
  Field field{std::move(name), "", std::string(value)};
  AppendString(&field.json, value);
  return field;
}

Field TextsField(std::string name, std::span<const std::string> values) {
  return {std::move(name), "[" + absl::StrJoin(values, ",", AppendString) + "]",
          absl::StrJoin(values, ", ")};
}

Field CountField(std::string name, uint64_t value) {
  return {std::move(name), absl::StrCat(value), absl::StrCat(value)};
}

Field CountsField(std::string name, std::span<const uint32_t> values) {
  return {std::move(name), "[" + absl::StrJoin(values, ",") + "]", absl::StrJoin(values, ", ")};
}

Field BytesField(std::string name, uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = bytes / 1024.0;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return {std::move(name), absl::StrCat(bytes), absl::StrFormat("%.1f %s", amount, kUnits[unit])};
}

Field BoolField(std::string name, bool value) {
  return {std::move(name), value ? "true" : "false", value ? "yes" : "no"};
}

Field FloatField(std::string name, float value) {
  Field field{std::move(name), "", absl::StrCat(value)};
  formats::AppendJsonFloat(value, field.json);
  return field;
}

Field OptionalFloatField(std::string name, std::optional<double> value) {
  const auto narrow = static_cast<float>(value.value_or(NAN));
  if (!std::isfinite(narrow)) return {std::move(name), "null", ""};
  return FloatField(std::move(name), narrow);
}

Field VectorField(std::span<const float> vector) {
  if (vector.empty()) return {"vector", "null", ""};
  const bool cut = vector.size() > kMaxShownComponents;
  return {"vector", formats::VectorToJson(vector),
          absl::StrCat("[", absl::StrJoin(cut ? vector.first(kMaxShownComponents) : vector, ", "),
                       cut ? ", ...]" : "]")};
}

Field PayloadField(std::string_view payload) {
  return {"payload", std::string(payload.empty() ? "null" : payload), std::string(payload)};
}

std::string ToJson(const Record& record) {
  const auto append = [](std::string* out, const Field& field) {
    absl::StrAppend(out, "\"", field.name, "\":", field.json);
  };
  return "{" + absl::StrJoin(record, ",", append) + "}";
}

}  // namespace sixhop::cli
