// For tests that tests/cluster/test_log.py runs against a real broker.
#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/kafka_log.h"
#include "tests/support/engine/must.h"

namespace sixhop::test {

// Only a test that fails waits this long.
inline constexpr std::chrono::milliseconds kPatience{60'000};
inline constexpr auto kOutOfRange = absl::StatusCode::kOutOfRange;
inline constexpr auto kPrecondition = absl::StatusCode::kFailedPrecondition;

// Has the script do something to the broker, such as "stop", and waits until it is done.
void TellBroker(const std::string& command);

// Calls `attempt` until it gives anything but UNAVAILABLE.
absl::Status Settled(const std::function<absl::Status()>& attempt);

// An open Log whose topics no other test shares.
class KafkaFixture : public testing::Test {
 protected:
  KafkaFixture();

  absl::StatusOr<uint64_t> Append(const LogPartition& partition, std::string_view bytes,
                                  const Cancellation& cancellation = {});
  // Waits for `count` records, which have to count from `offset`.
  static std::vector<std::string> Read(LogCursor& cursor, uint64_t offset, size_t count);
  // The error that ends the cursor, which must return no record before it.
  static absl::Status EndOf(LogCursor& cursor);
  // Waits until Kafka answers, and returns the ends.
  std::vector<uint64_t> Ends(const std::string& topic, uint32_t partitions = 1);
  std::vector<std::string> warnings();

  KafkaOptions options_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Log> log_;
};

}  // namespace sixhop::test
