#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/model/log.h"

namespace sixhop::cluster {

// How long a call waits for the end of a log, before it counts Kafka as down.
inline constexpr std::chrono::milliseconds kEndsTimeout{2'000};

// How far a log has been applied.
struct LogMark {
  uint64_t position = 0;   // The offset of the next record.
  uint64_t last_hash = 0;  // Of the record before it.
};

LogMark MarkAfter(const LogRecord& record);

// The status for a log that has lost records, and the test for it.
absl::Status Rewound();
bool IsRewound(const absl::Status& status);

// The same for a log that only seems to have, by its end. A broker that has been cut off from the
// others reports an old end too, so it takes an append to tell.
absl::Status Shortened();
bool IsShortened(const absl::Status& status);

// FAILED_PRECONDITION for a record that another release wrote, and this one cannot read.
absl::Status CheckFormat(uint8_t found, uint8_t known);

// Reads the log that led to a mark, and no other. Each time that it connects, it reads the last
// applied record again and compares. One thread uses it at a time.
class Follower {
 public:
  Follower(Log& log, LogPartition partition) : log_(log), partition_(std::move(partition)) {}

  // The next records after the mark, valid until the next call, or none after a short wait.
  // Besides the log's errors: Rewound(), Shortened(), and OUT_OF_RANGE if the mark's record has
  // been trimmed. It can be called again after any of them.
  absl::StatusOr<std::span<const LogRecord>> Next(const LogMark& mark);

  // Whether the log was found to be the right one, and no connection has been made since.
  bool confirmed() const { return cursor_ != nullptr && !compares_; }

 private:
  absl::StatusOr<std::span<const LogRecord>> Read(const LogMark& mark);
  absl::Status ExplainOutOfRange(const LogMark& mark) const;

  Log& log_;
  const LogPartition partition_;
  std::unique_ptr<LogCursor> cursor_;
  uint64_t next_offset_ = 0;
  bool compares_ = false;  // The cursor's next record is the mark's last.
};

}  // namespace sixhop::cluster
