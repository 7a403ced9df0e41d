#include "server/convert.h"

#include <array>
#include <bit>

namespace sixhop::server {

static_assert(std::endian::native == std::endian::little, "Vector.data is read in place");

absl::Status UnknownEnumValue(const char* field, int value,
                              const google::protobuf::EnumDescriptor& type) {
  std::string known;
  // The first value of every enum stands for "not set".
  for (int i = 1; i < type.value_count(); ++i) {
    absl::StrAppend(&known, i == 1 ? "" : ", ", type.value(i)->name());
  }
  return Invalid(field, " is ", value == 0 ? "not set" : absl::StrCat(value), "; use one of ",
                 known);
}

const char* PlanName(Plan plan) {
  constexpr std::array kNames = {"exact", "scan", "walk", "filtered_walk", "walk_then_scan"};
  static_assert(kNames.size() == kPlanCount);
  return kNames[static_cast<size_t>(plan)];
}

absl::StatusOr<std::span<const float>> ReadComponents(const char* field, const v1::Vector& vector) {
  const std::string& data = vector.data();
  if (data.empty()) return std::span(vector.values().data(), vector.values_size());
  if (!vector.values().empty()) {
    return Invalid(field, " has both values and data; use one of them");
  }
  if (data.size() % sizeof(float) != 0) {
    return Invalid(field, " has ", data.size(),
                   " bytes of data, which is not a multiple of 4; send little-endian float32");
  }
  // A std::string's bytes are aligned like a pointer, on the heap and in its own buffer alike.
  return std::span(reinterpret_cast<const float*>(data.data()), data.size() / sizeof(float));
}

absl::StatusOr<Projection> ReadProjection(v1::VectorFormat vectors, bool omit_payload,
                                          size_t max_bytes) {
  if (!v1::VectorFormat_IsValid(vectors)) {
    return UnknownEnumValue("vectors", vectors, *v1::VectorFormat_descriptor());
  }
  return Projection{.vector = vectors != v1::VECTOR_FORMAT_UNSPECIFIED,
                    .payload = !omit_payload,
                    .max_bytes = max_bytes};
}

absl::Status CheckReplySize(const google::protobuf::Message& response, size_t max_reply_bytes) {
  const size_t limit = max_reply_bytes == 0 ? kStockReplyBytes : max_reply_bytes;
  const size_t bytes = response.ByteSizeLong();
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the reply has ", bytes, " bytes, over the limit of ", limit,
                   "; send fewer queries a call, or raise max_reply_bytes and the client's limit"));
}

void WriteVector(const std::vector<float>& components, v1::VectorFormat format, v1::Vector& out) {
  if (format == v1::VECTOR_FORMAT_VALUES) {
    out.mutable_values()->Add(components.begin(), components.end());
  } else {
    out.mutable_data()->assign(reinterpret_cast<const char*>(components.data()),
                               components.size() * sizeof(float));
  }
}

}  // namespace sixhop::server
