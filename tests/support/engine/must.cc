#include "tests/support/engine/must.h"

#include <stdexcept>

namespace sixhop::test {

void FailTest(const std::string& message, std::source_location where) {
  // Reported here as well, because GoogleTest has lost the scoped traces once it catches.
  ADD_FAILURE_AT(where.file_name(), where.line()) << message;
  throw std::runtime_error("the test cannot go on");
}

void Must(const absl::Status& status, std::source_location where) {
  if (!status.ok()) FailTest(status.ToString(), where);
}

testing::AssertionResult Fails(const absl::Status& status, absl::StatusCode code,
                               std::initializer_list<std::string_view> words) {
  const std::string text = status.ToString();
  if (status.code() != code) {
    return testing::AssertionFailure() << "expected " << code << ", got " << text;
  }
  for (const std::string_view word : words) {
    if (!text.contains(word)) {
      return testing::AssertionFailure() << "\"" << word << "\" is missing from " << text;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace sixhop::test
