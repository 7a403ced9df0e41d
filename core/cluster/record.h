// The records of a shard's log. docs/storage.md has the table. A change needs a new kRecordFormat.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/model/write.h"

namespace sixhop::cluster {

inline constexpr uint8_t kRecordFormat = 1;

// Of a record's request id and operations.
using RequestHash = std::pair<uint64_t, uint64_t>;

// A record without operations is a checkpoint: its receipt has the shard's row count and digest.
// `floor` is a position that the writer knows the log to have reached. A record that lies before
// its floor shows that the log was rewound.
std::string EncodeRecord(uint64_t floor, std::string_view request_id,
                         std::span<const Operation> operations);

std::string NewRequestId();

// Borrows ids and payloads from the bytes. It can be moved.
struct Record {
  uint64_t floor = 0;
  RequestHash request;
  std::vector<Operation> operations;
  std::vector<std::vector<float>> vectors;  // A record does not align them.
};

// FAILED_PRECONDITION for another format, and DATA_LOSS for other bytes.
absl::StatusOr<Record> DecodeRecord(std::string_view bytes);

// The same in every release.
uint32_t ShardOf(std::string_view id, uint32_t shards);

// Each shard's part of a write: every operation in its place, with that shard's points and ids.
// Empty for a shard that the write does not reach.
std::vector<std::vector<Operation>> SplitByShard(std::span<const Operation> operations,
                                                 uint32_t shards);

// Whether the caller counts on all of the write being refused if a part of it is.
bool NeedsAtomicity(std::span<const Operation> operations);
// Whether it may need more memory or disk.
bool Grows(std::span<const Operation> operations);

}  // namespace sixhop::cluster
