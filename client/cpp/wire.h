// Vectors and optional fields as the API's messages hold them.
#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/cpp/types.h"
#include "sixhop/v1/vector.pb.h"

namespace sixhop::v1 {
class Collection;
}  // namespace sixhop::v1

namespace sixhop::client {

static_assert(std::endian::native == std::endian::little, "Vector.data is little-endian");

// An optional field, from its two accessors.
template <class Value>
std::optional<Value> IfSet(bool is_set, Value value) {
  return is_set ? std::optional(value) : std::nullopt;
}

// The name of an enum's value, as "walk" for "PLAN_WALK".
inline std::string ShortName(const std::string& name, const char* prefix) {
  return absl::AsciiStrToLower(absl::StripPrefix(name, prefix));
}

CollectionInfo ReadInfo(const v1::Collection& message);

inline void AppendVector(std::span<const float> values, v1::Vector& vector) {
  vector.mutable_data()->append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

inline v1::VectorFormat VectorFormatFor(bool with_vectors) {
  return with_vectors ? v1::VECTOR_FORMAT_DATA : v1::VECTOR_FORMAT_UNSPECIFIED;
}

// Reads a reply's vector in the format that VectorFormatFor asks for.
inline std::vector<float> ReadVector(const v1::Vector& vector) {
  std::vector<float> values(vector.data().size() / sizeof(float));
  if (!values.empty()) {
    std::memcpy(values.data(), vector.data().data(), values.size() * sizeof(float));
  }
  return values;
}

}  // namespace sixhop::client
