#include "core/engine/writer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/row_hash.h"
#include "core/model/limits.h"

namespace sixhop {
namespace {

// A group stops growing here, so that a small write does not wait for a great many large ones.
constexpr size_t kMaxGroupBytes = size_t{16} << 20;
constexpr size_t kRowsPerTask = 128;
constexpr size_t kGuessedPayloadBytes = size_t{16} << 10;

// What a request adds to its group. A patch's size is not known until it is resolved.
size_t GroupBytes(std::span<const Operation> operations) {
  size_t bytes = 0;
  for (const Operation& operation : operations) {
    if (const auto* upsert = std::get_if<Upsert>(&operation)) {
      for (const PointInput& point : upsert->points) {
        bytes += point.id.size() + point.vector.size_bytes() + point.payload.size();
      }
    } else if (const auto* update = std::get_if<UpdatePayload>(&operation)) {
      const size_t ids = update->selector.ids.size();
      bytes += ids == 0 ? kMaxGroupBytes : ids * kGuessedPayloadBytes;
    }
  }
  return bytes;
}

// The rows that change, and the state after them. New rows have no slot yet.
Change Describe(const Staging& staging, const Contents& contents, std::vector<SlotChange>& slots) {
  Change change = {.state = contents.state};
  ShardState& state = change.state;
  ++state.position;
  state.last_version = staging.last_version();
  for (const Staging::Entry& entry : staging.entries()) {
    if (!entry.exists && entry.old_slot == kNoSlot) continue;
    RowChange& row = change.rows.emplace_back(RowChange{RowChange::Kind::kDelete, entry.id});
    SlotChange& slot = slots.emplace_back(SlotChange{.old_slot = entry.old_slot});
    if (entry.old_slot != kNoSlot) {
      const uint64_t payload_hash = contents.payload_hashes[entry.old_slot];
      row.version = contents.points.version(entry.old_slot);
      row.had_payload = payload_hash != 0;
      state.digest -= RowHash(entry.id, row.version, payload_hash);
      --state.row_count;
    }
    if (!entry.exists) continue;
    if (!entry.vector) {
      row.kind = RowChange::Kind::kPutPayload;
      slot.new_slot = entry.old_slot;
    } else {
      row.kind = RowChange::Kind::kPut;
      row.version = entry.version;
      row.vector = *entry.vector;
      slot.has_vector = !row.vector.empty();
    }
    row.payload = slot.payload = entry.payload;
    slot.payload_hash = PayloadHash(entry.payload);
    state.digest += RowHash(entry.id, row.version, slot.payload_hash);
    ++state.row_count;
  }
  return change;
}

}  // namespace

WriteOutcome Writer::Write(WriteRequest request) {
  Queued self = {.request = std::move(request)};
  std::unique_lock lock(queue_mutex_);
  queue_.push_back(&self);
  self.turn.wait(lock, [&] { return self.done || queue_.front() == &self; });
  if (self.done) return std::move(self.result);

  std::vector<Queued*> group;
  for (size_t bytes = 0; group.size() < queue_.size() && bytes < kMaxGroupBytes;) {
    group.push_back(queue_[group.size()]);
    bytes += GroupBytes(group.back()->request.operations);
  }
  lock.unlock();
  const absl::Status status = Lead(group);
  lock.lock();
  for (Queued* member : group) {
    // Even a refusal may rest on an earlier request of the group, which was not stored.
    if (!status.ok()) member->result = status;
    member->done = true;
    member->turn.notify_one();
    queue_.pop_front();
  }
  if (!queue_.empty()) queue_.front()->turn.notify_one();
  return std::move(self.result);
}

absl::Status Writer::Replay(std::span<const std::span<const Operation>> writes,
                            const MakeReceipts& make_receipts, const Cancellation& cancellation) {
  const std::lock_guard lock(memory_.write_mutex);
  SIXHOP_RETURN_IF_ERROR(Begin());
  Staging staging(memory_, selecting_);
  std::vector<WriteOutcome> outcomes;
  for (const std::span<const Operation> operations : writes) {
    auto filters = CheckWrite(operations, record_.config.dimension, record_.config.metric);
    outcomes.push_back(filters.ok() ? staging.Add({operations, *std::move(filters), cancellation})
                                    : filters.status());
    const absl::Status& status = outcomes.back().status();
    // Any other failure is this machine's own, and another replica would not have it.
    if (!status.ok() && !absl::IsInvalidArgument(status) && !absl::IsAlreadyExists(status) &&
        !absl::IsNotFound(status)) {
      return status;
    }
  }
  return Commit(staging, make_receipts(outcomes));
}

absl::Status Writer::Recover() {
  if (!memory_.unsettled) return absl::OkStatus();
  const std::lock_guard lock(memory_.write_mutex);
  return Begin();
}

absl::Status Writer::Begin() {
  SIXHOP_RETURN_IF_ERROR(memory_.CheckOpen());
  return unsettled_ ? Annotate(Settle(), "an earlier write failed") : absl::OkStatus();
}

absl::Status Writer::Lead(std::span<Queued* const> group) {
  const std::lock_guard lock(memory_.write_mutex);
  SIXHOP_RETURN_IF_ERROR(Begin());
  Staging staging(memory_, selecting_);
  for (Queued* member : group) member->result = staging.Add(member->request);
  return Commit(staging, {});
}

absl::Status Writer::Commit(const Staging& staging, std::vector<StoredReceipt> receipts) {
  Contents& contents = memory_.contents();
  Prepared prepared;
  Change change = Describe(staging, contents, prepared.slots);
  change.receipts = std::move(receipts);
  if (change.rows.empty() && change.receipts.empty()) return absl::OkStatus();
  prepared.state = change.state;

  SIXHOP_RETURN_IF_ERROR(
      ReserveSlots(std::ranges::count(change.rows, RowChange::Kind::kPut, &RowChange::kind)));
  for (size_t i = 0; i < change.rows.size(); ++i) {
    const RowChange& row = change.rows[i];
    if (row.kind != RowChange::Kind::kPut) continue;
    const Slot slot = prepared.slots[i].new_slot = contents.free_slots.back();
    contents.free_slots.pop_back();
    contents.points.Put(slot, row.id, row.version);
  }

  memory_.BeginCommit();
  absl::Status status;
  // Idle threads fill in the vectors of a large write while this one commits it.
  threads_.ParallelFor(
      change.rows.size(), kRowsPerTask,
      [&](size_t i) {
        const std::span<const float> vector = change.rows[i].vector;
        if (!vector.empty()) contents.vectors.Put(prepared.slots[i].new_slot, vector);
      },
      [&] { status = store_.Commit(record_.shard, change); });
  if (!status.ok()) {
    for (SlotChange& slot : prepared.slots) {
      slot.payload = prepared.owned_payloads.emplace_back(slot.payload);
    }
    unsettled_ = std::move(prepared);
    memory_.unsettled = true;
    return Annotate(status, "the write may or may not have been stored");
  }
  Publish(prepared);
  return absl::OkStatus();
}

absl::Status Writer::ReserveSlots(size_t count) {
  Contents& contents = memory_.contents();
  std::vector<Slot>& free = contents.free_slots;
  const std::vector<Slot> freed = memory_.TakeFree();
  free.insert(free.end(), freed.rbegin(), freed.rend());
  if (count <= free.size()) return absl::OkStatus();

  const size_t old_size = contents.points.size();
  const size_t size = old_size + count - free.size();
  if (size > kMaxShardPoints) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a collection holds at most ", kMaxShardPoints, " points"));
  }
  SIXHOP_RETURN_IF_ERROR(contents.vectors.Grow(size));
  const std::lock_guard lock(memory_.index_mutex);
  SIXHOP_RETURN_IF_ERROR(contents.Grow(size));
  for (size_t slot = size; slot > old_size;) free.push_back(--slot);
  return absl::OkStatus();
}

void Writer::Publish(const Prepared& prepared) {
  std::vector<Slot> added;
  std::vector<Slot> died;
  for (const SlotChange& slot : prepared.slots) {
    if (slot.old_slot == slot.new_slot) continue;
    if (slot.old_slot != kNoSlot) died.push_back(slot.old_slot);
    if (slot.has_vector) added.push_back(slot.new_slot);
  }
  {
    const std::lock_guard lock(memory_.index_mutex);
    Contents& contents = memory_.contents();
    for (const SlotChange& slot : prepared.slots) contents.Apply(slot);
    contents.state = prepared.state;
    memory_.Publish(added, std::move(died));
  }
  published_();
}

absl::Status Writer::Settle() {
  SIXHOP_RETURN_IF_ERROR(store_.Resume());
  SIXHOP_ASSIGN_OR_RETURN(const ShardState stored, store_.Snapshot(record_.shard)->ReadState());
  Contents& contents = memory_.contents();
  if (stored == unsettled_->state) {
    Publish(*unsettled_);
  } else if (stored == contents.state) {
    for (const SlotChange& slot : unsettled_->slots) {
      if (slot.new_slot != kNoSlot && slot.new_slot != slot.old_slot) {
        contents.free_slots.push_back(slot.new_slot);
      }
    }
    memory_.AbortCommit();
  } else {
    return absl::DataLossError("the store is neither before that write nor after it; restart");
  }
  unsettled_.reset();
  memory_.unsettled = false;
  return absl::OkStatus();
}

}  // namespace sixhop
