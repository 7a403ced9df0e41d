// What a replica remembers of the records that it has applied. It is stored with their rows.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cluster/follower.h"
#include "core/cluster/record.h"
#include "core/model/store.h"

namespace sixhop::cluster {

// A request that comes again within this many records is not applied again. Part of kRecordFormat.
inline constexpr uint64_t kRememberedRecords = 131'072;

struct Receipt {
  LogMark mark;  // After the record.
  RequestHash request;
  absl::StatusOr<std::vector<uint64_t>> outcome;

  uint64_t offset() const { return mark.position - 1; }
};

StoredReceipt Encode(const Receipt& receipt);
absl::StatusOr<Receipt> DecodeReceipt(std::string_view bytes);

// The stored receipt of a record, by a scan. OUT_OF_RANGE if it has been forgotten.
absl::StatusOr<Receipt> ReadReceipt(const ShardSnapshot& stored, uint64_t offset);

// An index of one shard's receipts, and the newest of them.
class Receipts {
 public:
  static absl::StatusOr<Receipts> Load(const ShardSnapshot& stored);

  const LogMark& mark() const { return mark_; }
  // The offset of the last record with this request, if a record at `offset` repeats it.
  std::optional<uint64_t> FindEarlier(RequestHash request, uint64_t offset) const;
  // Null unless it is one of the newest.
  const Receipt* FindRecent(uint64_t offset) const;

  // That of the record at the mark.
  void Add(Receipt receipt);

 private:
  LogMark mark_;
  std::deque<RequestHash> requests_;  // Of the records before the mark.
  absl::flat_hash_map<RequestHash, uint64_t> offsets_;
  std::deque<Receipt> recent_;
};

}  // namespace sixhop::cluster
