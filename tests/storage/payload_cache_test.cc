#include "storage/payload_cache.h"

#include <gtest/gtest.h>

namespace sixhop::storage {
namespace {

bool Yes() { return true; }

TEST(PayloadCache, StaysWithinItsSizeAndKeepsWhatIsRead) {
  constexpr size_t kMaxBytes = 1 << 20;
  constexpr int kCount = 10'000;
  PayloadCache cache(kMaxBytes);
  const std::string filler(1'000, 'x');
  std::string payload;
  cache.Insert("hot", "{}", Yes);
  for (int i = 0; i < kCount; ++i) {
    cache.Insert(std::to_string(i), filler, Yes);
    ASSERT_TRUE(cache.Find("hot", payload));
    ASSERT_EQ(payload, "{}");
  }
  size_t kept = 0;
  for (int i = 0; i < kCount; ++i) kept += cache.Find(std::to_string(i), payload);
  EXPECT_GT(kept, 0);
  EXPECT_LT(kept * filler.size(), kMaxBytes);
}

TEST(PayloadCache, ErasesFromBothGenerations) {
  PayloadCache cache(1 << 20);
  for (int i = 0; i < 2'000; ++i) {
    for (const char* prefix : {"a", "b"}) cache.Insert(prefix + std::to_string(i), "{}", Yes);
  }
  cache.ErasePrefix("a");
  std::string payload;
  EXPECT_TRUE(cache.Find("b1999", payload));
  for (int i = 0; i < 2'000; ++i) {
    cache.Erase("b" + std::to_string(i));
    for (const char* prefix : {"a", "b"})
      ASSERT_FALSE(cache.Find(prefix + std::to_string(i), payload));
  }
}

TEST(PayloadCache, RefusesWhatIsNoLongerCurrent) {
  PayloadCache cache(1 << 20);
  cache.Insert("a", "{}", [] { return false; });
  std::string payload;
  EXPECT_FALSE(cache.Find("a", payload));
}

}  // namespace
}  // namespace sixhop::storage
