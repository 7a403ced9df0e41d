// Text that every client can read.
#pragma once

#include <string>

#include "core/base/status.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace sixhop::server {

// The status's message as valid UTF-8, cut to a length that clients accept.
std::string StatusText(const absl::Status& status);

// INVALID_ARGUMENT, with the cause that the part of a request that did parse reveals.
absl::Status ExplainParseFailure(const google::protobuf::Message& partial);

}  // namespace sixhop::server
