// The Log while its broker stops, changes or refuses it.
#include "tests/storage/kafka/fixture.h"

namespace sixhop::test {
namespace {

using std::chrono_literals::operator""ms;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const LogPartition kPartition{"t", 0};

class FaultTest : public KafkaFixture {
 protected:
  FaultTest() {
    Must(log_->CreateTopic("t", 1));
    Must(Append(kPartition, "a"));
    cursor_ = Must(log_->Follow(kPartition, 0));
    Read(*cursor_, 0, 1);
  }

  void FollowAgain(uint64_t offset) {
    cursor_.reset();
    Ends("t");
    cursor_ = Must(log_->Follow(kPartition, offset));
  }

  std::unique_ptr<LogCursor> cursor_;
};

TEST_F(FaultTest, WithKafkaDownCallsFailAndThenWorkAgain) {
  TellBroker("stop");
  const auto late = Must(OpenKafkaLog(options_));
  for (Log* log : {late.get(), log_.get()}) {
    EXPECT_TRUE(Fails(log->Ends("t", 1, kPatience), kUnavailable, {"Connection refused"}));
    EXPECT_TRUE(Fails(log->CreateTopic("u", 1), kUnavailable));
    EXPECT_TRUE(Fails(log->CheckTopic("t"), kUnavailable));
    EXPECT_TRUE(Fails(log->DeleteTopic("t"), kUnavailable));
    EXPECT_TRUE(Fails(log->Trim(kPartition, 1), kUnavailable));
    EXPECT_TRUE(Fails(log->Start(kPartition), kUnavailable));
  }
  EXPECT_TRUE(Fails(Append(kPartition, "lost"), kUnavailable, {"Connection refused"}));
  EXPECT_TRUE(Must(cursor_->Next(50ms)).empty());
  EXPECT_THAT(warnings(), Contains(HasSubstr("Connection refused")).Times(2));  // One for each Log.

  // While it comes up, no topic may seem to be missing.
  TellBroker("launch");
  Must(Settled([&] { return late->Ends("t", 1, kPatience).status(); }));
  TellBroker("wait");
  EXPECT_TRUE(Fails(EndOf(*cursor_), kUnavailable, {"made again"}));
  FollowAgain(0);
  const uint64_t offset = Must(Append(kPartition, "b"));
  EXPECT_EQ(Read(*cursor_, 0, offset + 1).back(), "b");
}

TEST_F(FaultTest, ACancelledAppendLetsGoOfTheCallersBytes) {
  TellBroker("pause");
  auto bytes = std::make_unique<std::string>(16 << 20, 'x');  // More than a socket holds.
  // The first check comes before the record is handed over.
  int checks = 0;
  const Cancellation soon(
      [&] { return ++checks == 1 ? absl::OkStatus() : absl::CancelledError(); });
  EXPECT_TRUE(Fails(Append(kPartition, *bytes, soon), kCancelled));
  EXPECT_TRUE(Fails(log_->Ends("t", 1, 50ms), kUnavailable));
  bytes->assign(bytes->size(), 'y');
  bytes.reset();
  TellBroker("resume");
  EXPECT_TRUE(Read(*cursor_, 1, 1)[0] == std::string(16 << 20, 'x'));
}

TEST_F(FaultTest, NoRecordOfARewoundLogReachesAnOlderCursor) {
  TellBroker("save");
  FollowAgain(1);
  EXPECT_EQ(Must(Append(kPartition, "b")), 1);
  EXPECT_THAT(Read(*cursor_, 1, 1), ElementsAre("b"));
  TellBroker("rewind");
  EXPECT_THAT(Ends("t"), ElementsAre(1));
  for (const char* bytes : {"x", "y", "z"}) Must(Append(kPartition, bytes));
  EXPECT_TRUE(Fails(EndOf(*cursor_), kUnavailable, {"made again"}));
  FollowAgain(1);
  EXPECT_THAT(Read(*cursor_, 1, 3), ElementsAre("x", "y", "z"));
}

TEST_F(FaultTest, ADeletedTopicEndsItsCursorAndIsForgotten) {
  Must(log_->CreateTopic("kept", 1));
  auto kept = Must(log_->Follow({"kept", 0}, 0));
  Must(log_->DeleteTopic("t"));
  EXPECT_TRUE(Fails(EndOf(*cursor_), kNotFound));
  EXPECT_TRUE(Fails(log_->Ends("t", 1, kPatience), kNotFound));
  EXPECT_TRUE(Fails(Append(kPartition, "b"), kNotFound));
  cursor_.reset();

  // The consumer that knew the topic is replaced.
  EXPECT_TRUE(Fails(EndOf(*kept), kUnavailable));
  kept.reset();
  kept = Must(log_->Follow({"kept", 0}, 0));
  Must(Append({"kept", 0}, "c"));
  EXPECT_THAT(Read(*kept, 0, 1), ElementsAre("c"));
}

TEST_F(FaultTest, RecordsThatArriveForAClosedCursorAreLetGo) {
  constexpr int kTopics = 5;
  for (int i = 0; i < kTopics; ++i) {
    const LogPartition partition{"brief" + std::to_string(i), 0};
    Must(log_->CreateTopic(partition.topic, 1));
    Must(Append(partition, "a"));
    Read(*Must(log_->Follow(partition, 0)), 0, 1);
    Must(Append(partition, "b"));  // It ends the fetch that the cursor has left.
  }
  // Only now, because a deletion gets the consumer replaced, which would end one of those cursors.
  for (int i = 0; i < kTopics; ++i) Must(log_->DeleteTopic("brief" + std::to_string(i)));
  // The consumer is replaced once it has learned of the deletions.
  EXPECT_TRUE(Fails(EndOf(*cursor_), kUnavailable));
  cursor_.reset();
  log_.reset();
  EXPECT_THAT(warnings(), testing::IsEmpty());
}

using ThreeBrokersTest = KafkaFixture;

TEST_F(ThreeBrokersTest, TheLogOutlivesOneBrokerAndRefusesWritesWithoutTwo) {
  constexpr uint32_t kPartitions = 3;  // Each broker leads one.
  Must(log_->CreateTopic("t", kPartitions));
  Must(Settled([&] { return log_->CheckTopic("t"); }));
  for (uint32_t i = 0; i < kPartitions; ++i) Must(Append({"t", i}, "a"));
  TellBroker("kill 3");
  EXPECT_THAT(Ends("t", kPartitions), ElementsAre(1, 1, 1));
  for (uint32_t i = 0; i < kPartitions; ++i) {
    Must(Settled([&] { return Append({"t", i}, "b").status(); }));
    const auto records = Read(*Must(log_->Follow({"t", i}, 0)), 0, 2);
    EXPECT_EQ(records[0] + records[1], "ab");
  }
  // A topic that is made meanwhile needs two copies too.
  Must(Settled([&] { return log_->CreateTopic("late", 1); }));
  Must(Append({"late", 0}, "a"));
  TellBroker("stop 2");
  const LogEntry entries[] = {{kPartition, "c"}, {{"late", 0}, "b"}};
  for (const auto& result : log_->Append(entries, {})) EXPECT_TRUE(Fails(result, kUnavailable));
}

using RefusedTest = KafkaFixture;

TEST_F(RefusedTest, TheCauseIsTold) {
  const absl::Status status = log_->CreateTopic("t", 1);
  EXPECT_TRUE(Fails(status, kUnavailable));
  std::printf("status: %s\n", status.ToString().c_str());
  for (const std::string& warning : warnings()) std::printf("warning: %s\n", warning.c_str());
}

}  // namespace
}  // namespace sixhop::test
