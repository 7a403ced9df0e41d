// What Protobuf and gRPC leave to us: text that every client can read, and why a request is bad.
#pragma once

#include <cstddef>
#include <string>

#include "core/base/status.h"

namespace google::protobuf {
class FieldDescriptor;
class Message;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace sixhop::server {

// The status's message as valid UTF-8, cut to a length that clients accept.
std::string StatusText(const absl::Status& status);

// INVALID_ARGUMENT, with the cause that the part of a request that did parse reveals.
absl::Status ExplainParseFailure(const google::protobuf::Message& partial);

// INVALID_ARGUMENT if the encoded message repeats `field` too often. It reads no further than that,
// and leaves other faults to the parser.
absl::Status CheckRepeats(google::protobuf::io::ZeroCopyInputStream& message,
                          const google::protobuf::FieldDescriptor& field, size_t max_entries);

}  // namespace sixhop::server
