#include "tests/support/memory_store.h"

#include <algorithm>
#include <atomic>

#include "tests/support/sorted_table.h"

namespace sixhop {

struct MemoryStore::Rows {
  ShardState state;
  SortedTable rows;
  SortedTable payloads;
  SortedTable receipts;  // By place, in decimal.
};

class MemoryStore::RowsSnapshot : public ShardSnapshot {
 public:
  RowsSnapshot(MemoryStore& store, std::shared_ptr<const Rows> rows)
      : store_(store), rows_(std::move(rows)) {}

  absl::StatusOr<ShardState> ReadState() const override { return rows_->state; }

  absl::Status ScanRows(const RowVisitor& visit) const override {
    SIXHOP_RETURN_IF_ERROR(store_.RunHook(Call::kScanRows, When::kBefore));
    for (const auto& row : rows_->rows.Entries()) {
      SIXHOP_RETURN_IF_ERROR(visit(row->id, row->version, row->vector));
    }
    return absl::OkStatus();
  }

  absl::Status ScanPayloads(IdBounds range, const PayloadVisitor& visit) const override {
    SIXHOP_RETURN_IF_ERROR(store_.RunHook(Call::kScanPayloads, When::kBefore));
    for (const auto& entry : rows_->payloads.Entries()) {
      if (entry->id < range.first) continue;
      if (!range.last.empty() && entry->id > range.last) break;
      SIXHOP_RETURN_IF_ERROR(visit(entry->id, entry->payload));
    }
    return absl::OkStatus();
  }

  absl::Status ScanPoints(const PointVisitor& visit) const override {
    return ScanRows([&](std::string_view id, uint64_t version, std::span<const float> vector) {
      const auto* entry = rows_->payloads.Find(id);
      return visit({id, version, vector, entry != nullptr ? entry->payload : std::string_view()});
    });
  }

  absl::Status ScanReceipts(const ReceiptVisitor& visit) const override {
    for (const auto& entry : rows_->receipts.Entries()) {
      SIXHOP_RETURN_IF_ERROR(visit(std::stoul(entry->id), entry->payload));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> ReadPayloads(std::span<const std::string_view> ids,
                                                        Reuse /*reuse*/) const override {
    SIXHOP_RETURN_IF_ERROR(store_.RunHook(Call::kReadPayloads, When::kBefore));
    std::vector<std::string> payloads(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      if (const auto* entry = rows_->payloads.Find(ids[i])) payloads[i] = entry->payload;
    }
    return payloads;
  }

 private:
  MemoryStore& store_;
  std::shared_ptr<const Rows> rows_;
};

absl::StatusOr<Catalog> MemoryStore::ReadCatalog() {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

absl::Status MemoryStore::CommitCatalog(const CatalogChange& change) {
  return RunCommit(Call::kCommitCatalog, [&] {
    const std::lock_guard lock(mutex_);
    auto& records = catalog_.collections;
    if (change.reserve) {
      catalog_.reserved.push_back(*change.reserve);
      catalog_.next_shard = std::max(catalog_.next_shard, *change.reserve + 1);
    }
    if (change.put) {
      std::erase(catalog_.reserved, change.put->shard);
      std::erase_if(records, [&](const auto& old) { return old.shard == change.put->shard; });
      records.push_back(*change.put);
      std::ranges::sort(records, {}, &CollectionRecord::shard);
      catalog_.next_shard = std::max(catalog_.next_shard, change.put->shard + 1);
    }
    if (change.drop) {
      std::erase_if(records, [&](const auto& old) { return old.shard == *change.drop; });
      std::erase(catalog_.reserved, *change.drop);
      shards_.erase(*change.drop);
    }
    if (change.aliases) catalog_.aliases = *change.aliases;
    if (change.membership) catalog_.membership = *change.membership;
  });
}

absl::Status MemoryStore::Commit(ShardId shard, const Change& change) {
  SetCommitting(shard, true);
  absl::Status status = RunCommit(Call::kCommit, [&] { ApplyChange(shard, change); });
  SetCommitting(shard, false);
  return status;
}

absl::Status MemoryStore::Resume() {
  SIXHOP_RETURN_IF_ERROR(RunHook(Call::kResume, When::kBefore));
  const std::lock_guard lock(mutex_);
  needs_resume_ = false;
  return absl::OkStatus();
}

std::shared_ptr<const ShardSnapshot> MemoryStore::Snapshot(ShardId shard) {
  return std::make_shared<RowsSnapshot>(*this, RowsOf(shard));
}

absl::Status MemoryStore::WriteCache(ShardId shard, Cache cache, const ChunkSource& next) {
  SIXHOP_RETURN_IF_ERROR(RunHook(Call::kWriteCache, When::kBefore));
  auto written = std::make_shared<Chunks>();
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(std::string chunk, next());
    if (chunk.empty()) break;
    SIXHOP_CHECK(chunk.size() <= kMaxCacheChunkBytes);
    written->chunks.push_back(std::move(chunk));
  }
  {
    const std::lock_guard lock(mutex_);
    shards_[shard].caches[cache] = std::move(written);
  }
  return RunHook(Call::kWriteCache, When::kAfter);
}

absl::Status MemoryStore::ReadCache(ShardId shard, Cache cache, const ChunkVisitor& visit) {
  SIXHOP_RETURN_IF_ERROR(RunHook(Call::kReadCache, When::kBefore));
  std::shared_ptr<const Chunks> stored;
  {
    const std::lock_guard lock(mutex_);
    const auto data = shards_.find(shard);
    if (data == shards_.end() || !data->second.caches.contains(cache)) {
      return absl::NotFoundError("no such cache");
    }
    stored = data->second.caches.at(cache);
  }
  for (const std::string& chunk : stored->chunks) SIXHOP_RETURN_IF_ERROR(visit(chunk));
  return stored->damaged ? absl::DataLossError("a chunk fails its checksum") : absl::OkStatus();
}

void MemoryStore::ReclaimSpace(ShardId /*shard*/) {
  RunHook(Call::kReclaimSpace, When::kBefore).IgnoreError();
}

void MemoryStore::SetHook(Call call, When when, Hook hook) {
  const std::lock_guard lock(mutex_);
  hooks_[{call, when}] = std::move(hook);
}

void MemoryStore::FailNext(Call call, When when, const absl::Status& error) {
  SetHook(call, when, [error, spent = std::make_shared<std::atomic<bool>>(false)] {
    return spent->exchange(true) ? absl::OkStatus() : error;
  });
}

uint64_t MemoryStore::count(Call call) const {
  const std::lock_guard lock(mutex_);
  return counts_.contains(call) ? counts_.at(call) : 0;
}

std::unique_ptr<MemoryStore> MemoryStore::CrashImage() const {
  auto image = std::make_unique<MemoryStore>();
  const std::lock_guard lock(mutex_);
  image->catalog_ = catalog_;
  image->shards_ = shards_;
  for (auto& [shard, data] : image->shards_) data.committing = false;
  return image;
}

ShardId MemoryStore::ShardOf(std::string_view collection) const {
  const std::lock_guard lock(mutex_);
  const auto record = std::ranges::find_if(
      catalog_.collections, [&](const auto& each) { return each.config.name == collection; });
  SIXHOP_CHECK(record != catalog_.collections.end());
  return record->shard;
}

std::vector<ShardId> MemoryStore::StoredShards() const {
  const std::lock_guard lock(mutex_);
  std::vector<ShardId> stored;
  for (const auto& [shard, data] : shards_) {
    if (data.rows || !data.caches.empty()) stored.push_back(shard);
  }
  return stored;
}

void MemoryStore::LoseRow(ShardId shard, std::string_view id) {
  const std::shared_ptr<const Rows> rows = RowsOf(shard);
  SIXHOP_CHECK(rows->rows.Find(id) != nullptr);
  ApplyChange(shard, {{{.kind = RowChange::Kind::kDelete, .id = id}}, rows->state});
}

void MemoryStore::DamageCache(ShardId shard, Cache cache) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Chunks>& stored = shards_.at(shard).caches.at(cache);
  Chunks damaged{stored->chunks, true};
  if (!damaged.chunks.empty()) damaged.chunks.pop_back();
  stored = std::make_shared<const Chunks>(std::move(damaged));
}

absl::Status MemoryStore::RunHook(Call call, When when) {
  Hook hook;
  {
    const std::lock_guard lock(mutex_);
    if (when == When::kBefore) ++counts_[call];
    hook = hooks_[{call, when}];
  }
  return hook ? hook() : absl::OkStatus();
}

absl::Status MemoryStore::RunCommit(Call call, const std::function<void()>& apply) {
  {
    const std::lock_guard lock(mutex_);
    if (needs_resume_) return absl::UnavailableError("an earlier commit failed");
  }
  absl::Status status = RunHook(call, When::kBefore);
  if (status.ok()) {
    apply();
    status = RunHook(call, When::kAfter);
  }
  const std::lock_guard lock(mutex_);
  needs_resume_ |= !status.ok();
  return status;
}

void MemoryStore::ApplyChange(ShardId shard, const Change& change) {
  std::vector<SortedTable::Entry> rows;
  std::vector<SortedTable::Entry> payloads;
  for (const RowChange& row : change.rows) {
    const bool deleted = row.kind == RowChange::Kind::kDelete;
    if (row.kind != RowChange::Kind::kPutPayload) {
      rows.push_back(
          {std::string(row.id), deleted, row.version, {row.vector.begin(), row.vector.end()}});
    }
    // Trusts had_payload as a store on disk does, so that a wrong one leaves a payload behind.
    const bool keeps_payload = !deleted && !row.payload.empty();
    if (keeps_payload || row.had_payload) {
      payloads.push_back({.id = std::string(row.id),
                          .deleted = !keeps_payload,
                          .payload = std::string(row.payload)});
    }
  }
  std::vector<SortedTable::Entry> receipts;
  receipts.reserve(change.receipts.size());
  for (const StoredReceipt& receipt : change.receipts) {
    receipts.push_back({.id = std::to_string(receipt.place), .payload = receipt.bytes});
  }
  // `old` outlives the lock, so that the runs merged away are freed outside it.
  const std::shared_ptr<const Rows> old = RowsOf(shard);
  auto next = std::make_shared<Rows>(*old);
  next->state = change.state;
  next->rows.Apply(std::move(rows));
  next->payloads.Apply(std::move(payloads));
  next->receipts.Apply(std::move(receipts));
  const std::lock_guard lock(mutex_);
  shards_[shard].rows = std::move(next);
}

std::shared_ptr<const MemoryStore::Rows> MemoryStore::RowsOf(ShardId shard) const {
  const std::lock_guard lock(mutex_);
  const auto data = shards_.find(shard);
  if (data == shards_.end() || !data->second.rows) return std::make_shared<const Rows>();
  return data->second.rows;
}

void MemoryStore::SetCommitting(ShardId shard, bool committing) {
  const std::lock_guard lock(mutex_);
  const bool was_committing = std::exchange(shards_[shard].committing, committing);
  SIXHOP_CHECK(!(committing && was_committing));
}

}  // namespace sixhop
