#include "core/engine/backup.h"

#include <array>
#include <utility>

#include "core/engine/shard.h"
#include "core/model/records.h"

namespace sixhop {
namespace {

// One step of a large build can take minutes. Past this, the backup takes the stored graph.
constexpr std::chrono::seconds kMaxWaitForUpkeep{30};

constexpr std::array kCaches = {std::pair{Cache::kGraph, FrameKind::kGraph},
                                std::pair{Cache::kIndexedFields, FrameKind::kIndexedField}};

// A backup is wanted most when the disk is full or failing, and the rows make up for an old graph.
void TryToSaveGraph(Shard& shard, const Cancellation& cancellation) {
  const Cancellation impatient([&, limit = Clock::now() + kMaxWaitForUpkeep] {
    return Clock::now() < limit ? cancellation.Check() : absl::DeadlineExceededError("");
  });
  shard.BetweenSteps(impatient, [&] { return shard.SaveGraph(); }).IgnoreError();
}

// A cache that is missing or damaged is left out or cut, and the restore makes it again.
absl::Status CopyCache(Shard& shard, Cache cache, FrameKind kind, BackupWriter& writer) {
  absl::Status written;
  shard.store()
      .ReadCache(shard.id(), cache,
                 [&](std::string_view chunk) { return written = writer.AddFrame(kind, chunk); })
      .IgnoreError();
  return written;
}

}  // namespace

BackupWriter::Sink InPieces(BackupWriter::Sink sink) {
  return [sink = std::move(sink)](std::string_view bytes) {
    for (size_t at = 0; at < bytes.size(); at += kMaxBackupPieceBytes) {
      SIXHOP_RETURN_IF_ERROR(sink(bytes.substr(at, kMaxBackupPieceBytes)));
    }
    return absl::OkStatus();
  };
}

absl::Status WriteBackup(const Collection& collection, const BackupSink& sink,
                         const Cancellation& cancellation, bool with_caches) {
  Shard& shard = collection.shard();
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation));
  if (with_caches) TryToSaveGraph(shard, cancellation);
  const CollectionConfig config = shard.Describe().config;
  PointAudit audit(config);
  BackupWriter writer(InPieces([&](std::string_view piece) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    return sink(piece, audit.count());
  }));
  SIXHOP_RETURN_IF_ERROR(writer.AddFrame(FrameKind::kConfig, EncodeConfig(config)));
  for (const auto& [cache, kind] : kCaches) {
    if (with_caches) SIXHOP_RETURN_IF_ERROR(CopyCache(shard, cache, kind, writer));
  }

  // The rows come second. A newer graph would name versions that the restored shard has yet to
  // give out, to other vectors.
  const std::shared_ptr<const ShardSnapshot> stored = shard.store().Snapshot(shard.id());
  // After a drop the snapshot would look like an empty collection.
  SIXHOP_RETURN_IF_ERROR(shard.memory().CheckOpen());
  SIXHOP_ASSIGN_OR_RETURN(const ShardState state, stored->ReadState());
  SIXHOP_RETURN_IF_ERROR(stored->ScanPoints([&](const StoredPoint& point) {
    SIXHOP_RETURN_IF_ERROR(audit.Add(point));
    return writer.AddPoint(point);
  }));
  SIXHOP_RETURN_IF_ERROR(audit.Finish(state));
  SIXHOP_RETURN_IF_ERROR(stored->ScanReceipts(
      [&](uint32_t place, std::string_view bytes) { return writer.AddReceipt(place, bytes); }));
  return writer.AddFrame(FrameKind::kEnd, EncodeState(state));
}

absl::Status FillShard(BackupReader& reader, Store& store, ShardId shard,
                       const Cancellation& cancellation) {
  for (const auto& part : kCaches) {
    SIXHOP_ASSIGN_OR_RETURN(std::string first, reader.ReadChunk(part.second));
    if (first.empty()) continue;
    SIXHOP_RETURN_IF_ERROR(
        store.WriteCache(shard, part.first, [&]() -> absl::StatusOr<std::string> {
          SIXHOP_RETURN_IF_ERROR(cancellation.Check());
          if (!first.empty()) return std::exchange(first, {});
          return reader.ReadChunk(part.second);
        }));
  }
  while (true) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_ASSIGN_OR_RETURN(const std::span<const StoredPoint> points, reader.ReadPoints());
    if (points.empty()) break;
    Change change;
    change.rows.reserve(points.size());
    for (const StoredPoint& point : points) {
      change.rows.push_back(
          {RowChange::Kind::kPut, point.id, point.version, point.vector, point.payload});
    }
    SIXHOP_RETURN_IF_ERROR(store.Commit(shard, change));
  }
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(std::vector<StoredReceipt> receipts, reader.ReadReceipts());
    if (receipts.empty()) break;
    SIXHOP_RETURN_IF_ERROR(store.Commit(shard, {.receipts = std::move(receipts)}));
  }
  SIXHOP_ASSIGN_OR_RETURN(const ShardState state, reader.ReadEnd());
  return store.Commit(shard, {.state = state});
}

}  // namespace sixhop
