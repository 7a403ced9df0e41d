#include "core/cluster/replay.h"

#include "core/engine/shard.h"

namespace sixhop::cluster {
namespace {

constexpr size_t kMaxGroupRecords = 1'024;
// A patch can be far larger than its record, and the group's patched payloads are all in memory.
constexpr size_t kMaxGroupPatches = 64;

// The records that are applied together.
struct Group {
  std::vector<Record> records;
  std::vector<Receipt> receipts;
  // For each record, the one in this group whose outcome it gets. Unset if it has one already.
  std::vector<std::optional<size_t>> sources;
  absl::flat_hash_map<RequestHash, size_t> by_request;
  size_t patches = 0;
};

size_t PatchWeight(std::span<const Operation> operations) {
  size_t weight = 0;
  for (const Operation& operation : operations) {
    if (const auto* update = std::get_if<UpdatePayload>(&operation)) {
      weight += update->selector.ids.empty() ? kMaxGroupPatches : 1;
    }
  }
  return weight;
}

absl::Status Add(const LogRecord& logged, Record record, const Receipts& receipts,
                 const ShardSnapshot& stored, Group& group) {
  Receipt receipt = {MarkAfter(logged), record.request, absl::UnknownError("not applied")};
  std::optional<size_t> source;
  if (const auto same = group.by_request.find(record.request); same != group.by_request.end()) {
    source = same->second;
  } else if (const auto earlier = receipts.FindEarlier(record.request, logged.offset)) {
    const Receipt* recent = receipts.FindRecent(*earlier);
    SIXHOP_ASSIGN_OR_RETURN(Receipt first,
                            recent != nullptr ? *recent : ReadReceipt(stored, *earlier));
    receipt.outcome = std::move(first.outcome);
  } else if (record.operations.empty()) {
    SIXHOP_ASSIGN_OR_RETURN(const ShardState state, stored.ReadState());
    receipt.outcome = std::vector{state.row_count, state.digest};
  } else {
    source = group.records.size();
  }
  if (source != group.records.size()) record.operations.clear();
  group.patches += PatchWeight(record.operations);
  group.by_request.emplace(record.request, group.records.size());
  group.sources.push_back(source);
  group.receipts.push_back(std::move(receipt));
  group.records.push_back(std::move(record));
  return absl::OkStatus();
}

absl::StatusOr<Record> Admit(const LogRecord& logged, const absl::Status& room) {
  SIXHOP_ASSIGN_OR_RETURN(Record record, DecodeRecord(logged.bytes));
  if (logged.offset < record.floor) return Rewound();
  if (Grows(record.operations)) SIXHOP_RETURN_IF_ERROR(room);
  return record;
}

}  // namespace

std::shared_ptr<const ShardSnapshot> StoredRows(const Collection& collection) {
  return collection.shard().store().Snapshot(collection.shard().id());
}

absl::StatusOr<std::vector<Receipt>> Replay(const Collection& collection, const Receipts& receipts,
                                            std::span<const LogRecord> records,
                                            const absl::Status& room,
                                            const Cancellation& cancellation) {
  Group group;
  for (const LogRecord& logged : records.first(std::min(records.size(), kMaxGroupRecords))) {
    absl::StatusOr<Record> record = Admit(logged, room);
    // A checkpoint comes first in its group, where the stored state is its own.
    if (!group.records.empty() && (!record.ok() || record->operations.empty())) break;
    SIXHOP_RETURN_IF_ERROR(record.status());
    SIXHOP_RETURN_IF_ERROR(
        Add(logged, *std::move(record), receipts, *StoredRows(collection), group));
    if (group.patches >= kMaxGroupPatches) break;
  }

  std::vector<std::span<const Operation>> writes;
  writes.reserve(group.records.size());
  for (const Record& record : group.records) writes.emplace_back(record.operations);
  const auto make_receipts = [&](std::span<const WriteOutcome> outcomes) {
    std::vector<StoredReceipt> stored;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      if (const std::optional<size_t> source = group.sources[i]) {
        group.receipts[i].outcome = source == i ? outcomes[i] : group.receipts[*source].outcome;
      }
      stored.push_back(Encode(group.receipts[i]));
    }
    return stored;
  };
  SIXHOP_RETURN_IF_ERROR(collection.shard().Replay(writes, make_receipts, cancellation));
  return std::move(group.receipts);
}

absl::StatusOr<Receipts> Settle(const Collection& collection, const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(collection.shard().WaitReady(cancellation));
  SIXHOP_RETURN_IF_ERROR(collection.shard().Replay(
      {}, [](std::span<const WriteOutcome>) { return std::vector<StoredReceipt>(); },
      cancellation));
  return Receipts::Load(*StoredRows(collection));
}

}  // namespace sixhop::cluster
