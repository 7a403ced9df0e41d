#include "core/engine/spare_memory.h"

#include "tests/support/engine/must.h"

namespace sixhop::test {
namespace {

class SpareMemoryTest : public testing::Test {
 protected:
  void ExpectLeft(size_t bytes) {
    EXPECT_TRUE(memory_.Has(bytes));
    EXPECT_FALSE(memory_.Has(bytes + 1));
  }

  int64_t measured_ = 100;
  SpareMemory memory_{[this] { return measured_; }};
};

TEST_F(SpareMemoryTest, TheSameBytesAreNotPromisedTwice) {
  SpareMemory::Claim first = memory_.TryClaim(60);
  ASSERT_NE(first, nullptr);
  EXPECT_TRUE(Fails(memory_.ClaimFor("the second", 60), kExhausted, {"nearly full", "the second"}));
  first.reset();
  Must(memory_.ClaimFor("the second", 60));
  ExpectLeft(100);
}

TEST_F(SpareMemoryTest, WhatAClaimHasAllocatedIsNotCountedAgain) {
  SpareMemory::Claim claim = memory_.TryClaim(60);
  for (measured_ = 100; measured_ > 40; measured_ -= 20) ExpectLeft(40);
  ExpectLeft(40);
  claim.reset();  // As after a restore, the memory stays in use.
  ExpectLeft(40);
}

TEST_F(SpareMemoryTest, FollowsOtherUseWhileAClaimIsOpen) {
  const SpareMemory::Claim claim = memory_.TryClaim(60);
  measured_ = 10;
  ExpectLeft(10);
  measured_ = 500;
  ExpectLeft(440);
  measured_ = -1;
  EXPECT_FALSE(memory_.Has(0));
}

}  // namespace
}  // namespace sixhop::test
