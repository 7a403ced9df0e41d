#include "storage/shard_views.h"

#include <rocksdb/db.h>

#include <atomic>
#include <vector>

#include "storage/codec.h"
#include "storage/cursor.h"

namespace sixhop::storage {
namespace {

using Source = std::shared_ptr<const Database>;

constexpr size_t kPayloadCacheBytes = size_t{256} << 20;

absl::Status MissingRow(std::string_view id) {
  return absl::DataLossError("the row of id " + Quote(id) + " is missing");
}

// Reads the payloads that are still empty, and calls `found` with the index of each that exists.
absl::Status FillPayloads(const Database& database, const rocksdb::Snapshot* snapshot,
                          const std::vector<std::string_view>& keys, Reuse reuse,
                          std::vector<std::string>& payloads,
                          absl::FunctionRef<void(size_t)> found) {
  std::vector<size_t> places;
  std::vector<rocksdb::Slice> wanted;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!payloads[i].empty()) continue;
    places.push_back(i);
    wanted.emplace_back(keys[i]);
  }
  if (wanted.empty()) return absl::OkStatus();

  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.fill_cache = reuse == Reuse::kLikely;
  std::vector<rocksdb::PinnableSlice> values(wanted.size());
  std::vector<rocksdb::Status> statuses(wanted.size());
  database.rocks().MultiGet(options, database.handle(Family::kPayloads), wanted.size(),
                            wanted.data(), values.data(), statuses.data());
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (statuses[i].IsNotFound()) continue;
    SIXHOP_RETURN_IF_ERROR(FromRocks(statuses[i]));
    payloads[places[i]] = values[i].ToStringView();
    found(places[i]);
  }
  return absl::OkStatus();
}

}  // namespace

class ShardViews::View final : public ShardSnapshot {
 public:
  View(const LiveDatabase& live, PayloadCache& cache, ShardId shard)
      : live_(live), cache_(cache), shard_(shard), prefix_(codec::ShardPrefix(shard)) {}
  ~View() override {
    if (snapshot_ != nullptr) pinned_to_->rocks().ReleaseSnapshot(snapshot_);
  }

  // Called by the shard's one writer.
  void Pin(const Source& database) {
    if (snapshot_ != nullptr) return;
    pinned_to_ = database;
    snapshot_ = database->rocks().GetSnapshot();
  }

  // Whether a write failed after the pin, and the database has been opened again since.
  bool outdated() const { return snapshot_ != nullptr && pinned_to_ != live_.ForReading(); }

  absl::StatusOr<ShardState> ReadState() const override {
    SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                            Read([&](const Source& database, const rocksdb::Snapshot* snapshot) {
                              return database->ReadMeta(codec::StateKey(shard_), snapshot);
                            }));
    return bytes ? DecodeState(*bytes) : ShardState{};
  }

  absl::Status ScanRows(const RowVisitor& visit) const override {
    std::vector<float> vector;
    return Scan(Family::kRows, [&](std::string_view id, std::string_view row) {
      SIXHOP_ASSIGN_OR_RETURN(const uint64_t version, codec::DecodeRow(row, vector));
      return visit(id, version, vector);
    });
  }

  absl::Status ScanPayloads(IdBounds range, const PayloadVisitor& visit) const override {
    return Scan(Family::kPayloads, visit, range);
  }

  absl::Status ScanPoints(const PointVisitor& visit) const override {
    auto cursors = Read([&](const Source& database, const rocksdb::Snapshot* snapshot) {
      return std::pair(Cursor(database, Family::kRows, prefix_, snapshot),
                       Cursor(database, Family::kPayloads, prefix_, snapshot));
    });
    Cursor& payloads = cursors.second;
    SIXHOP_ASSIGN_OR_RETURN(bool payload_waits, payloads.Next());
    std::vector<float> vector;
    SIXHOP_RETURN_IF_ERROR(cursors.first.Visit([&](std::string_view id, std::string_view row) {
      SIXHOP_ASSIGN_OR_RETURN(const uint64_t version, codec::DecodeRow(row, vector));
      if (!payload_waits || payloads.key() > id) return visit({id, version, vector});
      if (payloads.key() < id) return MissingRow(payloads.key());
      SIXHOP_RETURN_IF_ERROR(visit({id, version, vector, payloads.value()}));
      SIXHOP_ASSIGN_OR_RETURN(payload_waits, payloads.Next());
      return absl::OkStatus();
    }));
    return payload_waits ? MissingRow(payloads.key()) : absl::OkStatus();
  }

  absl::Status ScanReceipts(const ReceiptVisitor& visit) const override {
    Cursor cursor = Read([&](const Source& database, const rocksdb::Snapshot* snapshot) {
      return Cursor(database, Family::kMeta, codec::ReceiptPrefix(shard_), snapshot);
    });
    return cursor.Visit([&](std::string_view key, std::string_view bytes) {
      SIXHOP_ASSIGN_OR_RETURN(const uint32_t place, codec::DecodeReceiptPlace(key));
      return visit(place, bytes);
    });
  }

  absl::StatusOr<std::vector<std::string>> ReadPayloads(std::span<const std::string_view> ids,
                                                        Reuse reuse) const override {
    size_t key_bytes = 0;
    for (const std::string_view id : ids) key_bytes += prefix_.size() + id.size();
    std::string buffer;
    buffer.reserve(key_bytes);
    std::vector<std::string_view> keys;
    keys.reserve(ids.size());
    for (const std::string_view id : ids) {
      keys.emplace_back(buffer.data() + buffer.size(), prefix_.size() + id.size());
      buffer.append(prefix_).append(id);
    }
    return Read([&](const Source& database, const rocksdb::Snapshot* snapshot) {
      return ReadKeys(*database, snapshot, keys, reuse);
    });
  }

 private:
  template <class Reader>
  std::invoke_result_t<Reader, Source, const rocksdb::Snapshot*> Read(const Reader& read) const {
    if (snapshot_ == nullptr) {
      auto latest = read(live_.ForReading(), nullptr);
      if (snapshot_ == nullptr) return latest;
    }
    return read(pinned_to_, snapshot_);
  }

  absl::StatusOr<std::vector<std::string>> ReadKeys(const Database& database,
                                                    const rocksdb::Snapshot* snapshot,
                                                    const std::vector<std::string_view>& keys,
                                                    Reuse reuse) const {
    const bool cached = snapshot == nullptr && reuse == Reuse::kLikely;
    std::vector<std::string> payloads(keys.size());
    for (size_t i = 0; cached && i < keys.size(); ++i) cache_.Find(keys[i], payloads[i]);
    SIXHOP_RETURN_IF_ERROR(FillPayloads(database, snapshot, keys, reuse, payloads, [&](size_t i) {
      if (cached) cache_.Insert(keys[i], payloads[i], [&] { return snapshot_ == nullptr; });
    }));
    return payloads;
  }

  absl::Status Scan(Family family, Cursor::Visitor visit, IdBounds range = {}) const {
    Cursor cursor = Read([&](const Source& database, const rocksdb::Snapshot* snapshot) {
      return Cursor(database, family, prefix_, snapshot, range);
    });
    return cursor.Visit(visit);
  }

  const LiveDatabase& live_;
  PayloadCache& cache_;
  const ShardId shard_;
  const std::string prefix_;
  Source pinned_to_;  // Set once, before snapshot_.
  std::atomic<const rocksdb::Snapshot*> snapshot_ = nullptr;
};

ShardViews::ShardViews(const LiveDatabase& live) : live_(live), cache_(kPayloadCacheBytes) {}

std::shared_ptr<const ShardSnapshot> ShardViews::Get(ShardId shard) { return CurrentView(shard); }

absl::Status ShardViews::Write(ShardId shard, const std::shared_ptr<Database>& database,
                               rocksdb::WriteBatch& batch, const Change* change) {
  const std::shared_ptr<View> before = CurrentView(shard);
  before->Pin(database);
  const std::string prefix = codec::ShardPrefix(shard);
  if (change == nullptr) {
    cache_.ErasePrefix(prefix);
  } else {
    for (const RowChange& row : change->rows) {
      if (row.had_payload) cache_.Erase(prefix + std::string(row.id));
    }
  }
  SIXHOP_RETURN_IF_ERROR(database->Write(batch));
  const std::lock_guard lock(mutex_);
  if (views_[shard] == before) views_.erase(shard);
  return absl::OkStatus();
}

std::shared_ptr<ShardViews::View> ShardViews::CurrentView(ShardId shard) {
  std::shared_ptr<View> replaced;  // It may close a database, which must not hold up the lock.
  const std::lock_guard lock(mutex_);
  std::shared_ptr<View>& view = views_[shard];
  if (!view || view->outdated()) {
    replaced = std::exchange(view, std::make_shared<View>(live_, cache_, shard));
  }
  return view;
}

}  // namespace sixhop::storage
