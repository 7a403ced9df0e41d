// Writes through the log.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cluster/receipts.h"
#include "server/cluster/routing.h"

namespace sixhop::server {

// One shard's record of a write.
struct ShardRecord {
  uint32_t shard = 0;
  std::span<const Operation> operations;  // None for a checkpoint.
  absl::StatusOr<cluster::LogMark> mark =
      absl::UnknownError("not appended");  // After it, once it is appended.
};

// Appends the records side by side, and sets their marks. One that lands before what a replica has
// applied stops its shard for good. After an error nothing has been appended.
absl::Status Append(Routing& routing, const Target& target, std::string_view request_id,
                    std::span<ShardRecord> records);

// Asks replicas for their receipts of appended records.
class ReceiptErrands {
 public:
  ReceiptErrands(Routing& routing, const Target& target) : routing_(routing), target_(target) {}

  // Without a node, it asks any replica, patiently.
  void Add(const ShardRecord& record, const std::string* node = nullptr,
           Effort effort = Effort::kPatient);
  // One for each errand: what its replica has made of the record, or why it has not said.
  std::vector<absl::StatusOr<cluster::Receipt>> Run();

 private:
  Routing& routing_;
  const Target& target_;
  std::vector<Errand> errands_;
  std::vector<cluster::LogMark> marks_;
};

// Applies a valid write to the shards that it reaches, and returns how many points each operation
// has changed.
absl::StatusOr<std::vector<uint64_t>> WriteThroughLog(Routing& routing, const Target& target,
                                                      std::span<const Operation> operations,
                                                      std::string_view request_id,
                                                      bool atomic_per_shard);

}  // namespace sixhop::server
