#include "server/line_limit.h"

#include <gtest/gtest.h>

namespace sixhop::test {
namespace {

TEST(LineLimit, CountsWhatItLeftOutInTheNextLine) {
  server::LineLimit limit;
  const auto start = server::LineLimit::Clock::now();
  std::vector<server::LogField> fields;
  for (int line = 0; line < 25; ++line) EXPECT_EQ(limit.Admit(fields, start), line < 10);
  for (int line = 0; line < 2; ++line) {
    EXPECT_TRUE(limit.Admit(fields, start + std::chrono::seconds(1)));
  }
  ASSERT_EQ(fields.size(), 1);
  EXPECT_EQ(std::get<uint64_t>(fields[0].value), 15);
}

}  // namespace
}  // namespace sixhop::test
