#include "client/cpp/tokens.h"

#include <gtest/gtest.h>

namespace sixhop::client {
namespace {

class TokensTest : public testing::Test {
 protected:
  void Reply(const std::string& name, const std::string& token) {
    tokens_.Merge(name, token, tokens_.For(name).stamp);
  }
  std::string Sent(const std::string& name) { return tokens_.For(name).token; }

  Tokens tokens_;
};

TEST_F(TokensTest, TheSameIdMergesAndAnotherReplaces) {
  Reply("docs", "0=4,a1=10.2.0");
  Reply("docs", "0=3,a1=9.11.0");
  EXPECT_EQ(Sent("docs"), "0=4,a1=10.11.0");
  EXPECT_EQ(Sent("other"), "0=4");
  Reply("docs", "b2=1");
  EXPECT_EQ(Sent("docs"), "0=4,b2=1");
}

TEST_F(TokensTest, AnAliasSharesItsCollectionsEntry) {
  Reply("docs", "a1=1.1");
  Reply("live", "a1=0.5");
  EXPECT_EQ(Sent("docs"), "a1=1.5");
  EXPECT_EQ(Sent("live"), "a1=1.5");
}

TEST_F(TokensTest, TheLeastRecentlyUsedGoes) {
  for (size_t i = 1; i <= Tokens::kMaxEntries + 1; ++i) {
    Reply(std::to_string(i), std::to_string(i) + "=7");
    EXPECT_EQ(Sent("1"), "1=7");
  }
  EXPECT_EQ(Sent("2"), "");
  EXPECT_EQ(Sent("3"), "3=7");
}

TEST_F(TokensTest, ASlowReplyDoesNotBringBackAnOlderEntry) {
  const uint64_t stamp = tokens_.For("docs").stamp;
  Reply("docs", "a1=7");
  tokens_.Forget();
  tokens_.Merge("docs", "a1=5", stamp);
  EXPECT_EQ(Sent("docs"), "");
  Reply("docs", "a1=8");
  EXPECT_EQ(Sent("docs"), "a1=8");
}

TEST_F(TokensTest, MalformedEntriesAreLeftOut) {
  Reply("docs", "a1,a1=,a1=1..2,a\n=1,0=2");
  EXPECT_EQ(Sent("docs"), "0=2");
}

}  // namespace
}  // namespace sixhop::client
