#include "tests/storage/kafka/fixture.h"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/thread_pool.h"

namespace sixhop::test {
namespace {

constexpr std::chrono::milliseconds kPause{20};

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) FailTest("tests/cluster/test_log.py runs these tests");
  return value;
}

}  // namespace

void TellBroker(const std::string& command) {
  std::cout << "broker: " << command << '\n' << std::flush;
  std::string answer;
  if (!std::getline(std::cin, answer)) FailTest("the script has gone");
}

absl::Status Settled(const std::function<absl::Status()>& attempt) {
  const Clock::time_point deadline = Clock::now() + kPatience;
  while (true) {
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || Clock::now() > deadline) return status;
    std::this_thread::sleep_for(kPause);
  }
}

KafkaFixture::KafkaFixture() {
  const char* test = testing::UnitTest::GetInstance()->current_test_info()->name();
  options_ = {
      .brokers = Variable("KAFKA_BROKERS"),
      .topic_prefix = absl::StrCat(test, "-", getpid()),
      .client_id = "test",
      .config_file = Variable("KAFKA_CONFIG"),
      .on_warning =
          [this](std::string_view message) {
            const std::lock_guard lock(mutex_);
            warnings_.emplace_back(message);
          },
  };
  log_ = Must(OpenKafkaLog(options_));
}

absl::StatusOr<uint64_t> KafkaFixture::Append(const LogPartition& partition, std::string_view bytes,
                                              const Cancellation& cancellation) {
  const LogEntry entry{partition, bytes};
  return log_->Append({&entry, 1}, cancellation).at(0);
}

std::vector<std::string> KafkaFixture::Read(LogCursor& cursor, uint64_t offset, size_t count) {
  std::vector<std::string> read;
  while (read.size() < count) {
    const std::span<const LogRecord> records = Must(cursor.Next(kPatience));
    if (records.empty()) FailTest("no record came");
    for (const LogRecord& record : records) {
      EXPECT_EQ(record.offset, offset + read.size());
      read.emplace_back(record.bytes);
    }
  }
  return read;
}

absl::Status KafkaFixture::EndOf(LogCursor& cursor) { return cursor.Next(kPatience).status(); }

std::vector<uint64_t> KafkaFixture::Ends(const std::string& topic, uint32_t partitions) {
  absl::StatusOr<std::vector<uint64_t>> ends;
  Must(Settled([&] { return (ends = log_->Ends(topic, partitions, kPatience)).status(); }));
  return *ends;
}

std::vector<std::string> KafkaFixture::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace sixhop::test
