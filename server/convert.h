// Conversions between the API's messages and the engine's types that several services need.
// What they return borrows from the request.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/invalid.h"
#include "core/base/status.h"
#include "core/model/collection.h"
#include "core/model/read.h"
#include "core/model/search.h"
#include "sixhop/v1/vector.pb.h"

namespace sixhop::server {

// The largest reply that a stock client takes.
inline constexpr size_t kStockReplyBytes = size_t{4} << 20;
// What is left of it for a page's items, beside the key of the next page.
inline constexpr size_t kMaxPageBytes = kStockReplyBytes - 1024;

absl::Status UnknownEnumValue(const char* field, int value,
                              const google::protobuf::EnumDescriptor& type);

// As clients show it, such as "filtered_walk".
const char* PlanName(Plan plan);

// The components in either form, which may be none. `field` names the vector in messages.
absl::StatusOr<std::span<const float>> ReadComponents(const char* field, const v1::Vector& vector);

absl::StatusOr<Projection> ReadProjection(v1::VectorFormat vectors, bool omit_payload,
                                          size_t max_bytes);

// RESOURCE_EXHAUSTED if a search's reply is larger than its caller takes. 0 means a stock client.
absl::Status CheckReplySize(const google::protobuf::Message& response, size_t max_reply_bytes);

void WriteVector(const std::vector<float>& components, v1::VectorFormat format, v1::Vector& out);

// Moves the point into a v1::Point or a v1::Hit.
template <class Message>
void WritePoint(Point& point, v1::VectorFormat format, Message& out) {
  out.set_id(std::move(point.id));
  if (!point.payload.empty()) out.set_payload(std::move(point.payload));
  if (!point.vector.empty()) WriteVector(point.vector, format, *out.mutable_vector());
}

}  // namespace sixhop::server
