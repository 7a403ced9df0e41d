#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "core/base/bitset.h"
#include "core/base/rows.h"
#include "core/base/status.h"
#include "core/base/thread_pool.h"
#include "core/model/point_table.h"

namespace sixhop {
namespace {

TEST(BitsetTest, ShrinkingForgetsTheMembersBeyond) {
  Bitset set(200);
  for (const size_t member : {0, 63, 64, 70, 199}) set.Set(member);
  set.Resize(70);
  set.Resize(200);
  EXPECT_EQ(set.Members(), (std::vector<uint32_t>{0, 63, 64}));
  EXPECT_EQ(set.Count(), 3);
  EXPECT_FALSE(set.Contains(kNoSlot));
}

TEST(RowsTest, AnOlderHandleKeepsItsRowsWhenTheyMove) {
  Rows<uint32_t> rows(256);
  ASSERT_TRUE(rows.Grow(2).ok());
  rows[1][255] = 7;
  const Rows<uint32_t> older = rows;
  ASSERT_TRUE(rows.Grow(20'000).ok());
  EXPECT_NE(rows[0], older[0]);
  EXPECT_EQ(rows[1][255], 7);
  EXPECT_EQ(rows[19'999][0], 0);
  rows[1][255] = 8;
  EXPECT_EQ(older[1][255], 7);
  EXPECT_EQ(older.size(), 2);
}

TEST(RowsTest, AnImpossibleSizeIsAStatus) {
  Rows<char> rows;
  EXPECT_TRUE(absl::IsResourceExhausted(rows.Grow(size_t{1} << 60)));
  EXPECT_EQ(rows.size(), 0);
}

TEST(PointTableTest, HoldsIdsOfEveryLengthAndFreesLongOnes) {
  PointTable table;
  ASSERT_TRUE(table.Grow(1).ok());
  const size_t empty_bytes = table.memory_bytes();
  for (const size_t length : {1, 22, 23, 512, 5}) {
    const std::string id(length, static_cast<char>('a' + length % 26));
    table.Put(0, id, length);
    EXPECT_EQ(table.id(0), id);
    EXPECT_EQ(table.version(0), length);
  }
  EXPECT_EQ(table.memory_bytes(), empty_bytes);
}

TEST(ThreadPoolTest, ParallelForCallsEachIndexOnceEvenWhenAllThreadsAreBusy) {
  ThreadPool pool(2);
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int round = 0; round < 2; ++round) {
    std::vector<std::atomic<int>> calls(1'000);
    pool.ParallelFor(calls.size(), 7, [&](size_t i) { ++calls[i]; });
    for (const std::atomic<int>& count : calls) EXPECT_EQ(count, 1);
    for (int i = 0; i < 2; ++i) pool.Submit([released] { released.wait(); });
  }
  release.set_value();
}

TEST(ThreadPoolTest, ALaterTaskDoesNotHoldUpAnEarlierOne) {
  std::atomic<bool> later_ran = false;
  std::promise<void> earlier;
  ThreadPool pool(1);
  pool.Submit([&] { later_ran = true; }, Clock::now() + std::chrono::hours(1));
  pool.Submit([&] { earlier.set_value(); });
  earlier.get_future().wait();
  pool.Stop();
  EXPECT_FALSE(later_ran);
}

TEST(QuoteTest, EscapesAndCuts) {
  EXPECT_EQ(Quote("a\n\"\xff"), R"("a\n\"\xff")");
  EXPECT_EQ(Quote(std::string(1'000, 'x')), '"' + std::string(128, 'x') + "...\"");
}

}  // namespace
}  // namespace sixhop
