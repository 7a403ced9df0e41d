#include "core/cluster/follower.h"

#include <xxhash.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace sixhop::cluster {
namespace {

// Also how long a follower's thread may take to notice that it should stop.
constexpr std::chrono::milliseconds kMaxWait{250};

constexpr absl::string_view kRewound =
    "the log in Kafka was rewound or recreated, and is not followed; reads go on, so back the data "
    "up and restore it";

}  // namespace

LogMark MarkAfter(const LogRecord& record) {
  return {record.offset + 1, XXH3_64bits(record.bytes.data(), record.bytes.size())};
}

absl::Status Rewound() { return absl::DataLossError(kRewound); }

bool IsRewound(const absl::Status& status) {
  return absl::IsDataLoss(status) && absl::EndsWith(status.message(), kRewound);
}

absl::Status Shortened() {
  return absl::UnavailableError("Kafka reports a log that ends before what this replica holds");
}

bool IsShortened(const absl::Status& status) { return status == Shortened(); }

absl::Status CheckFormat(uint8_t found, uint8_t known) {
  if (found == known) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("a record has format ", found,
                                                    ", but this server reads format ", known,
                                                    "; upgrade the server"));
}

absl::StatusOr<std::span<const LogRecord>> Follower::Next(const LogMark& mark) {
  // The records of the last call may not have been applied.
  if (cursor_ == nullptr || next_offset_ + static_cast<uint64_t>(compares_) != mark.position) {
    cursor_.reset();
    compares_ = mark.position > 0;
    next_offset_ = mark.position - static_cast<uint64_t>(compares_);
    SIXHOP_ASSIGN_OR_RETURN(cursor_, log_.Follow(partition_, next_offset_));
  }
  absl::StatusOr<std::span<const LogRecord>> records = Read(mark);
  if (!records.ok()) cursor_.reset();
  return absl::IsOutOfRange(records.status()) ? ExplainOutOfRange(mark) : records;
}

absl::StatusOr<std::span<const LogRecord>> Follower::Read(const LogMark& mark) {
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const LogRecord> records, cursor_->Next(kMaxWait));
  for (const LogRecord& record : records) {
    if (record.offset != next_offset_++) return Rewound();
  }
  if (!compares_) return records;
  if (records.empty()) {
    // A cursor at the very end waits, so this is how a log that lost just one record shows.
    const absl::StatusOr<uint64_t> end = log_.End(partition_, kEndsTimeout);
    if (end.ok() && *end < mark.position) return Shortened();
    return records;
  }
  if (MarkAfter(records.front()).last_hash != mark.last_hash) return Rewound();
  compares_ = false;
  return records.subspan(1);
}

absl::Status Follower::ExplainOutOfRange(const LogMark& mark) const {
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t end, log_.End(partition_, kEndsTimeout));
  if (end < mark.position) return Shortened();
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t start, log_.Start(partition_));
  if (start == 0 || start < mark.position) {
    return absl::UnavailableError("the log has changed while it was read");
  }
  return absl::OutOfRangeError(
      absl::StrCat("the log begins at record ", start, ", but this node has only ", mark.position));
}

}  // namespace sixhop::cluster
