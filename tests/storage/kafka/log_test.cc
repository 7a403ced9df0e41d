// The Log while its broker is well.
#include <future>
#include <set>

#include "absl/strings/str_cat.h"
#include "storage/kafka/handles.h"
#include "storage/kafka/settings.h"
#include "tests/storage/kafka/fixture.h"

namespace sixhop::test {
namespace {

using std::chrono_literals::operator""ms;
using testing::ElementsAre;
using testing::IsEmpty;

const LogPartition kFirst{"t", 0};
const LogPartition kSecond{"t", 1};

class LogTest : public KafkaFixture {
 protected:
  LogTest() { Must(log_->CreateTopic("t", 2)); }

  // Gives topic "t" these settings, as an operator would. The others return to Kafka's defaults.
  void Alter(const kafka::Settings& settings) {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", options_.brokers.c_str(), nullptr, 0);
    const kafka::Owned<rd_kafka_t> handle(rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0));
    const kafka::Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(handle.get()));
    const kafka::Owned<rd_kafka_ConfigResource_t> topic(rd_kafka_ConfigResource_new(
        RD_KAFKA_RESOURCE_TOPIC, (options_.topic_prefix + ".t").c_str()));
    for (const auto& [name, value] : settings) {
      rd_kafka_ConfigResource_set_config(topic.get(), name.c_str(), value.c_str());
    }
    rd_kafka_ConfigResource_t* topics = topic.get();
    rd_kafka_AlterConfigs(handle.get(), &topics, 1, nullptr, queue.get());
    const kafka::Owned<rd_kafka_event_t> reply(rd_kafka_queue_poll(queue.get(), -1));
    ASSERT_EQ(rd_kafka_event_error(reply.get()), RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  // A broker learns of a change a moment after it is made.
  absl::Status AwaitCheck(const std::string& word) {
    return Settled([&] {
      const absl::Status status = log_->CheckTopic("t");
      return status.ToString().find(word) == word.npos ? absl::UnavailableError(status.ToString())
                                                       : status;
    });
  }
};

TEST_F(LogTest, RecordsComeBackInOrder) {
  const std::string binary("\0\xff\n", 3);
  const LogEntry entries[] = {{kFirst, "a"}, {kSecond, binary}, {kFirst, "b"}};
  std::vector<uint64_t> offsets;
  for (const auto& result : log_->Append(entries, {})) offsets.push_back(Must(result));
  EXPECT_THAT(offsets, ElementsAre(0, 0, 1));
  EXPECT_THAT(Ends("t", 2), ElementsAre(2, 1));
  EXPECT_THAT(Ends("t", 1), ElementsAre(2));
  EXPECT_EQ(Must(log_->End(kSecond, kPatience)), 1);

  const auto first = Must(log_->Follow(kFirst, 1));
  const auto second = Must(log_->Follow(kSecond, 0));
  EXPECT_THAT(Read(*first, 1, 1), ElementsAre("b"));
  EXPECT_THAT(Read(*second, 0, 1), ElementsAre(binary));
  EXPECT_TRUE(Must(first->Next(50ms)).empty());
  EXPECT_EQ(Must(Append(kFirst, "c")), 2);
  EXPECT_THAT(Read(*first, 2, 1), ElementsAre("c"));
  Must(log_->CheckTopic("t"));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(LogTest, CreatingATopicAgainKeepsItsRecords) {
  Must(Append(kFirst, "a"));
  Must(log_->CreateTopic("t", 2));
  EXPECT_THAT(Ends("t", 2), ElementsAre(1, 0));
  EXPECT_TRUE(Fails(log_->CreateTopic("no/slash", 1), kPrecondition, {"Invalid topic"}));
}

TEST_F(LogTest, OnlyCreateTopicCreatesOne) {
  const LogPartition missing{"missing", 0};
  EXPECT_TRUE(Fails(Append(missing, "a"), kNotFound, {".missing"}));
  EXPECT_TRUE(Fails(log_->Follow(missing, 0), kNotFound));
  EXPECT_TRUE(Fails(log_->Start(missing), kNotFound));
  EXPECT_TRUE(Fails(log_->Trim(missing, 0), kNotFound));
  EXPECT_TRUE(Fails(log_->CheckTopic("missing"), kNotFound));
  EXPECT_TRUE(Fails(log_->Ends("missing", 1, kPatience), kNotFound));
  EXPECT_TRUE(Fails(log_->Ends("t", 3, kPatience), kNotFound, {"only 2"}));
  EXPECT_TRUE(Fails(Append({"t", 2}, "a"), kNotFound));
  Must(log_->DeleteTopic("missing"));

  Must(log_->CreateTopic("missing", 1));
  EXPECT_EQ(Must(Append(missing, "b")), 0);
  EXPECT_THAT(Read(*Must(log_->Follow(missing, 0)), 0, 1), ElementsAre("b"));
}

TEST_F(LogTest, ACursorOutsideTheLogIsNotMoved) {
  for (const char* bytes : {"a", "b", "c"}) Must(Append(kFirst, bytes));
  Must(log_->Trim(kFirst, 2));
  Must(log_->Trim(kFirst, 1));
  EXPECT_EQ(Must(log_->Start(kFirst)), 2);
  EXPECT_TRUE(Fails(log_->Trim(kFirst, 4), kOutOfRange));
  EXPECT_TRUE(Fails(log_->Trim(kFirst, UINT64_MAX), kOutOfRange));
  for (const uint64_t offset : {uint64_t{1}, uint64_t{4}, UINT64_MAX}) {
    const auto cursor = Must(log_->Follow(kFirst, offset));
    EXPECT_TRUE(Fails(EndOf(*cursor), kOutOfRange, {"starts at offset 2", "ends at 3"}));
    EXPECT_TRUE(Fails(EndOf(*cursor), kOutOfRange));
  }
  EXPECT_THAT(Read(*Must(log_->Follow(kFirst, 2)), 2, 1), ElementsAre("c"));
}

TEST_F(LogTest, APartitionHasOneCursorAtATime) {
  for (const char* bytes : {"a", "b", "c"}) Must(Append(kFirst, bytes));
  for (const uint64_t offset : {2, 0, 1, 0, 0}) {
    const auto cursor = Must(log_->Follow(kFirst, offset));
    EXPECT_TRUE(Fails(log_->Follow(kFirst, 0), kPrecondition));
    EXPECT_EQ(Read(*cursor, offset, 3 - offset).back(), "c");
  }
}

TEST_F(LogTest, TheLargestRecordPasses) {
  std::string bytes(kMaxLogRecordBytes, 'x');
  bytes.back() = 'y';
  EXPECT_EQ(Must(Append(kFirst, bytes)), 0);
  EXPECT_TRUE(Read(*Must(log_->Follow(kFirst, 0)), 0, 1)[0] == bytes);
  EXPECT_TRUE(Fails(Append(kFirst, bytes + "z"), kInvalid, {"96 MiB"}));
  Must(log_->DeleteTopic("t"));
}

TEST_F(LogTest, ACursorThatIsNotReadHoldsUpNoOther) {
  constexpr size_t kRecords = 40;
  const auto idle = Must(log_->Follow(kFirst, 0));
  const auto busy = Must(log_->Follow(kSecond, 0));
  const std::string large(1 << 20, 'x');
  for (size_t i = 0; i < kRecords; ++i) Must(Append(kFirst, large));
  Must(Append(kSecond, "a"));
  EXPECT_THAT(Read(*busy, 0, 1), ElementsAre("a"));
  const size_t waiting = Must(idle->Next(kPatience)).size();
  EXPECT_LE(waiting, 16);
  EXPECT_EQ(Read(*idle, waiting, kRecords - waiting).size(), kRecords - waiting);
  Must(log_->DeleteTopic("t"));
}

TEST_F(LogTest, ManyThreadsAppendAskAndFollow) {
  constexpr uint32_t kThreads = 32;
  constexpr size_t kRounds = 10;
  Must(log_->CreateTopic("wide", kThreads));
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (uint32_t i = 0; i < kThreads; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      const auto cursor = Must(log_->Follow({"wide", i}, 0));
      for (size_t round = 0; round < kRounds; ++round) {
        const std::string bytes = absl::StrCat(i, "-", round);
        const LogEntry entries[] = {{{"wide", i}, bytes}, {kFirst, bytes}};
        const auto offsets = log_->Append(entries, {});
        EXPECT_EQ(Must(offsets[0]), round);
        // A shared request that began too early would miss this.
        EXPECT_GT(Ends("t")[0], Must(offsets[1]));
        EXPECT_THAT(Read(*cursor, round, 1), ElementsAre(bytes));
      }
    }));
  }
  for (auto& thread : threads) thread.get();
  const auto shared = Read(*Must(log_->Follow(kFirst, 0)), 0, kThreads * kRounds);
  EXPECT_EQ(std::set(shared.begin(), shared.end()).size(), kThreads * kRounds);
  EXPECT_THAT(Ends("t"), ElementsAre(kThreads * kRounds));
  Must(log_->DeleteTopic("wide"));
}

TEST_F(LogTest, ATopicThatCouldLoseRecordsIsNamedWithItsRemedy) {
  const kafka::Settings good = {
      {"retention.ms", "-1"}, {"flush.messages", "1"}, {"max.message.bytes", "200000000"}};
  const kafka::Settings bad = {
      {"retention.ms", "604800000"},    {"retention.bytes", "1000000"},
      {"cleanup.policy", "compact"},    {"unclean.leader.election.enable", "true"},
      {"max.message.bytes", "1048588"}, {"segment.bytes", "1048576"},
      {"flush.messages", "1000"},
  };
  for (const auto& [name, value] : bad) {
    kafka::Settings settings = good;
    settings[name] = value;
    Alter(settings);
    EXPECT_TRUE(Fails(AwaitCheck("--add-config " + name), kPrecondition, {value}));
  }
  Alter(good);
  Must(AwaitCheck("OK"));
}

}  // namespace
}  // namespace sixhop::test
