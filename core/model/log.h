// What a cluster needs from the service that orders and replicates its writes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/status.h"

namespace sixhop {

// Below the 100 MiB that a Kafka broker takes by default.
inline constexpr size_t kMaxLogRecordBytes = size_t{96} << 20;

// One sequence of records, whose offsets count from 0 without gaps.
struct LogPartition {
  std::string topic;  // Without the cluster's name, which the Log adds.
  uint32_t index = 0;
};

struct LogEntry {
  LogPartition partition;
  std::string_view bytes;  // Never empty.
};

struct LogRecord {
  uint64_t offset = 0;
  std::string_view bytes;
};

// Reads one partition in order, on one thread at a time. It must not outlive its Log.
class LogCursor {
 public:
  virtual ~LogCursor() = default;

  // Returns as soon as there is a record, with those that have arrived behind it, up to about
  // 16 MiB. Empty after `wait`, also while the log cannot be reached. The records are valid until
  // the next call.
  //
  // An error ends the cursor. OUT_OF_RANGE: the offset is trimmed, or beyond the end. NOT_FOUND:
  // there is no such topic. UNAVAILABLE: a broken connection has been made again, and the log
  // behind it may not be the same one, so none of its records is returned.
  virtual absl::StatusOr<std::span<const LogRecord>> Next(std::chrono::milliseconds wait) = 0;
};

// Thread-safe. Every call ends within seconds, with UNAVAILABLE and the cause if the log cannot be
// reached, and with NOT_FOUND if a topic does not exist. Only CreateTopic creates one.
class Log {
 public:
  virtual ~Log() = default;

  // Returns once the topic takes records. OK if it exists.
  virtual absl::Status CreateTopic(const std::string& topic, uint32_t partitions) = 0;
  // FAILED_PRECONDITION, with the setting and its remedy, if the topic could lose a record or
  // refuse one of kMaxLogRecordBytes.
  virtual absl::Status CheckTopic(const std::string& topic) = 0;
  // OK if it does not exist.
  virtual absl::Status DeleteTopic(const std::string& topic) = 0;

  // Appends the entries at the same time, each at most once, and returns their offsets when they
  // are durable. An entry that fails may have been appended, or may yet be.
  virtual std::vector<absl::StatusOr<uint64_t>> Append(std::span<const LogEntry> entries,
                                                       const Cancellation& cancellation) = 0;

  // The offset after the last durable record, of each of the topic's first `partitions`. One round
  // trip, which waits behind no append and no read.
  virtual absl::StatusOr<std::vector<uint64_t>> Ends(const std::string& topic, uint32_t partitions,
                                                     std::chrono::milliseconds timeout) = 0;
  // The same of one partition.
  virtual absl::StatusOr<uint64_t> End(const LogPartition& partition,
                                       std::chrono::milliseconds timeout) = 0;
  // The offset of the first record that is not trimmed.
  virtual absl::StatusOr<uint64_t> Start(const LogPartition& partition) = 0;
  // Deletes the records before `offset`.
  virtual absl::Status Trim(const LogPartition& partition, uint64_t offset) = 0;

  // A partition has one cursor at a time. One that is not read holds up no other.
  virtual absl::StatusOr<std::unique_ptr<LogCursor>> Follow(const LogPartition& partition,
                                                            uint64_t offset) = 0;
};

}  // namespace sixhop
