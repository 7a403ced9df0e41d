#include "server/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>

#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"

namespace sixhop::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Clients refuse about 8 KiB of metadata, and percent-encoding can triple the text.
constexpr size_t kMaxStatusTextBytes = 2'000;

// Protobuf stores a string before it checks it, and stops at the first that is not UTF-8. So that
// one is the last of its field, and so is every message around it.
std::optional<std::string> FindBadText(const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    const int last = repeated ? reflection.FieldSize(message, field) - 1 : 0;
    const std::string name = repeated ? absl::StrCat(field->name(), ", row ", last) : field->name();
    if (field->type() == FieldDescriptor::TYPE_STRING) {
      const std::string text = repeated ? reflection.GetRepeatedString(message, field, last)
                                        : reflection.GetString(message, field);
      if (!google::protobuf::internal::IsStructurallyValidUTF8(text)) {
        return name + ": " + Quote(text);
      }
    } else if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
      const std::optional<std::string> inner =
          FindBadText(repeated ? reflection.GetRepeatedMessage(message, field, last)
                               : reflection.GetMessage(message, field));
      if (inner) return name + ": " + *inner;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string StatusText(const absl::Status& status) {
  std::string text(status.message().substr(0, kMaxStatusTextBytes));
  google::protobuf::internal::UTF8CoerceToStructurallyValid(text, text.data(), '?');
  return text.size() < status.message().size() ? text + "..." : text;
}

absl::Status ExplainParseFailure(const Message& partial) {
  if (const std::optional<std::string> place = FindBadText(partial)) {
    return absl::InvalidArgumentError(*place + " is not valid UTF-8");
  }
  return absl::InvalidArgumentError("the request is not a valid " + partial.GetTypeName());
}

absl::Status CheckRepeats(google::protobuf::io::ZeroCopyInputStream& message,
                          const FieldDescriptor& field, size_t max_entries) {
  using google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(&message);
  size_t entries = 0;
  for (uint32_t tag = input.ReadTag(); tag != 0 && WireFormatLite::SkipField(&input, tag);
       tag = input.ReadTag()) {
    if (WireFormatLite::GetTagFieldNumber(tag) == field.number() && ++entries > max_entries) {
      return absl::InvalidArgumentError(absl::StrCat(field.name(), " has more than ", max_entries,
                                                     " entries; use at most ", max_entries));
    }
  }
  return absl::OkStatus();
}

}  // namespace sixhop::server
