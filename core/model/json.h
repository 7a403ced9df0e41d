// Reading JSON text, for payloads and filters. Callers of root() include simdjson.h themselves.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "core/base/status.h"

namespace simdjson::dom {
class element;
class parser;
}  // namespace simdjson::dom

namespace sixhop {

// One parsed text. It borrows a parser from its thread, so that short texts allocate nothing, and
// must end on the thread that made it.
class JsonDocument {
 public:
  JsonDocument();
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  // INVALID_ARGUMENT, with the cause and the place, unless `text` is JSON whose integers fit 64
  // bits. Nesting that is too deep to parse is reported against `depth_limit`; holding shallower
  // text to that limit is up to the caller.
  absl::Status Parse(std::string_view text, size_t depth_limit);
  // Requires that Parse succeeded. Valid until the next Parse, and independent of the text.
  simdjson::dom::element root() const;

 private:
  std::unique_ptr<simdjson::dom::parser> parser_;
};

absl::Status JsonTooDeep(size_t depth_limit);
// For messages: "an array", "a string", "null" and so on.
const char* JsonTypeName(simdjson::dom::element element);

// The offset after the string whose opening quote is at `quote`, or the size of an unclosed text.
size_t SkipJsonString(std::string_view text, size_t quote);

}  // namespace sixhop
