#include "server/cluster/logged_write.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/cluster/fan_out.h"
#include "server/cluster/replica_calls.h"

namespace sixhop::server {
namespace {

using cluster::Holders;
using cluster::Receipt;
using cluster::ReplicaState;

bool CanApply(const Holders::Holder& holder) {
  return holder.up && holder.state != ReplicaState::kStalled;
}

// A write that no replica can apply would stay in the log, and take effect at some later time.
absl::Status CheckWritable(const Routing& routing, const Target& target,
                           const ShardRecord& record) {
  const std::string name = cluster::ShardName(target.name, record.shard);
  if (target.placement(record.shard).rewound) return Annotate(cluster::Rewound(), name);
  const Holders holders = routing.HoldersOf(target, record.shard);
  for (const Holders::Holder& holder : holders.all) {
    const auto report = routing.node.links.Report(holder.node);
    if (report->up && !report->problem.empty() && cluster::Grows(record.operations)) {
      return absl::ResourceExhaustedError("node " + Quote(holder.node) + ": " + report->problem);
    }
  }
  if (std::ranges::any_of(holders.all, CanApply)) return absl::OkStatus();
  const std::string& best = holders.all.front().node;
  const auto report = routing.node.links.Report(best);
  return absl::UnavailableError(
      absl::StrCat("no replica of ", name, " can take a write; node ", Quote(best), ": ",
                   report->up ? report->Of(target.key(record.shard)).problem : report->problem));
}

absl::Status AwaitWritable(const Routing& routing, const Target& target,
                           std::span<const ShardRecord> records) {
  const Clock::time_point limit = Clock::now() + kMaxOutage;
  while (true) {
    absl::Status status;
    for (const ShardRecord& record : records) status.Update(CheckWritable(routing, target, record));
    // Reports are a moment old, so room that was just made may not show yet.
    if (status.ok() || cluster::IsRewound(status) || Clock::now() >= limit) return status;
    if (!routing.MayWaitOutOutage()) return status;
    SIXHOP_RETURN_IF_ERROR(routing.call.cancellation.Check());
    std::this_thread::sleep_for(kErrandPollInterval);
  }
}

// Waits until a replica has applied each record, and for a moment for the others that are up.
// Returns each record's receipt, or why its outcome is not known.
std::vector<absl::StatusOr<Receipt>> AwaitApplied(Routing& routing, const Target& target,
                                                  std::span<const ShardRecord> records) {
  std::vector<absl::StatusOr<Receipt>> receipts(records.size());
  for (const bool asks_each : {true, false}) {
    ReceiptErrands errands(routing, target);
    std::vector<size_t> owners;
    for (size_t i = 0; i < records.size(); ++i) {
      if (!records[i].mark.ok()) receipts[i] = records[i].mark.status();
      if (!records[i].mark.ok() || receipts[i].ok()) continue;
      if (!asks_each) {
        errands.Add(records[i]);
        owners.push_back(i);
        continue;
      }
      for (const Holders::Holder& holder : routing.HoldersOf(target, records[i].shard).all) {
        if (!CanApply(holder) || routing.node.links.IsLate(holder.node)) continue;
        errands.Add(records[i], &holder.node, Effort::kBrief);
        owners.push_back(i);
      }
    }
    std::vector<absl::StatusOr<Receipt>> answers = errands.Run();
    for (size_t i = 0; i < answers.size(); ++i) {
      if (!receipts[owners[i]].ok()) receipts[owners[i]] = std::move(answers[i]);
    }
  }
  return receipts;
}

absl::Status WithUnknownOutcome(const absl::Status& cause) {
  const bool keeps_code = absl::IsDataLoss(cause) || absl::IsNotFound(cause) ||
                          absl::IsCancelled(cause) || absl::IsDeadlineExceeded(cause);
  return Annotate(keeps_code ? cause : absl::UnavailableError(cause.message()),
                  "the write may or may not be applied");
}

}  // namespace

absl::Status Append(Routing& routing, const Target& target, std::string_view request_id,
                    std::span<ShardRecord> records) {
  std::vector<uint64_t> floors;
  std::vector<std::string> bytes(records.size());
  std::vector<LogEntry> entries;
  for (size_t i = 0; i < records.size(); ++i) {
    // Never from the caller's token, or a wrong one would stop the shard.
    floors.push_back(std::max(routing.HoldersOf(target, records[i].shard).highest_position(), 1UL));
    bytes[i] = cluster::EncodeRecord(floors[i], request_id, records[i].operations);
    if (bytes[i].size() > kMaxLogRecordBytes) {
      return absl::InvalidArgumentError(
          absl::StrCat("the write takes more than ", kMaxLogRecordBytes,
                       " bytes in the log; send fewer points a call"));
    }
    entries.push_back({cluster::PartitionOf(target.key(records[i].shard)), bytes[i]});
  }
  const auto offsets = routing.node.log->Append(entries, routing.call.cancellation);
  for (size_t i = 0; i < records.size(); ++i) {
    const cluster::ShardKey key = target.key(records[i].shard);
    if (absl::IsNotFound(offsets[i].status())) {
      const auto map = routing.node.control->Sync(routing.call.cancellation);
      records[i].mark =
          map.ok() && (*map)->Find(key) == nullptr
              ? absl::NotFoundError("collection " + Quote(target.name) + " was dropped")
              : absl::UnavailableError(offsets[i].status().message());
    } else if (!offsets[i].ok()) {
      records[i].mark = offsets[i].status();
    } else if (*offsets[i] < floors[i]) {
      // If this fails, the replicas will find the record before its floor.
      cluster::MarkRewound(*routing.node.control, key, {}).IgnoreError();
      records[i].mark = Annotate(cluster::Rewound(), cluster::ShardName(target.name, key.shard));
    } else {
      records[i].mark = cluster::MarkAfter({*offsets[i], bytes[i]});
    }
  }
  return absl::OkStatus();
}

void ReceiptErrands::Add(const ShardRecord& record, const std::string* node, Effort effort) {
  Errand& errand = errands_.emplace_back(routing_.Ask(target_, record.shard, nullptr, nullptr));
  if (node != nullptr) errand.attempts = {{*node}, effort};
  errand.call.set_method(kReceiptMethod);
  errand.call.mutable_bindings(0)->set_needed(record.mark->position);
  errand.call.mutable_bindings(0)->clear_wanted();
  marks_.push_back(*record.mark);
}

std::vector<absl::StatusOr<Receipt>> ReceiptErrands::Run() {
  std::vector<peer::v1::ReceiptRequest> requests(errands_.size());
  std::vector<peer::v1::ReceiptResponse> responses(errands_.size());
  for (size_t i = 0; i < errands_.size(); ++i) {
    *requests[i].mutable_replica() = errands_[i].call.bindings(0);
    errands_[i].request = &requests[i];
    errands_[i].response = &responses[i];
  }
  FanOut(routing_.node, routing_.call, errands_);
  std::vector<absl::StatusOr<Receipt>> receipts;
  receipts.reserve(errands_.size());
  for (size_t i = 0; i < errands_.size(); ++i) {
    absl::StatusOr<Receipt>& receipt = receipts.emplace_back(
        errands_[i].status.ok() ? cluster::DecodeReceipt(responses[i].receipt())
                                : Explain(errands_[i]));
    // The replica has applied another record at that offset.
    if (receipt.ok() && receipt->mark.last_hash != marks_[i].last_hash)
      receipt = cluster::Rewound();
  }
  return receipts;
}

absl::StatusOr<std::vector<uint64_t>> WriteThroughLog(Routing& routing, const Target& target,
                                                      std::span<const Operation> operations,
                                                      std::string_view request_id,
                                                      bool atomic_per_shard) {
  const std::vector<std::vector<Operation>> parts =
      cluster::SplitByShard(operations, target.shards());
  std::vector<ShardRecord> records;
  for (uint32_t shard = 0; shard < parts.size(); ++shard) {
    if (!parts[shard].empty()) records.push_back({shard, parts[shard]});
  }
  if (records.size() > 1 && cluster::NeedsAtomicity(operations) && !atomic_per_shard) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the write reaches ", records.size(), " shards, and a batch or a conditional write is ",
        "atomic only within one; set atomic_per_shard to accept that, or write one point a call"));
  }
  SIXHOP_RETURN_IF_ERROR(Annotate(AwaitWritable(routing, target, records), "nothing was changed"));
  SIXHOP_RETURN_IF_ERROR(Append(routing, target, request_id, records));

  const std::vector<absl::StatusOr<Receipt>> receipts = AwaitApplied(routing, target, records);
  std::vector<uint64_t>& positions = routing.Positions(target);
  std::vector<uint64_t> changed(operations.size());
  absl::Status unknown;
  absl::Status refusal;
  bool has_changed = false;
  for (size_t i = 0; i < records.size(); ++i) {
    if (!receipts[i].ok()) {
      unknown.Update(WithUnknownOutcome(receipts[i].status()));
      continue;
    }
    positions[records[i].shard] = receipts[i]->mark.position;
    refusal.Update(receipts[i]->outcome.status());
    const std::vector<uint64_t> counts = receipts[i]->outcome.value_or(std::vector<uint64_t>());
    for (size_t operation = 0; operation < std::min(counts.size(), changed.size()); ++operation) {
      changed[operation] += counts[operation];
      has_changed = has_changed || counts[operation] > 0;
    }
  }
  SIXHOP_RETURN_IF_ERROR(unknown);
  SIXHOP_RETURN_IF_ERROR(has_changed ? Annotate(refusal, "other shards have applied their part")
                                     : refusal);
  return changed;
}

}  // namespace sixhop::server
