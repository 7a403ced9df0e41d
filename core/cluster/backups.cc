#include "core/cluster/backups.h"

#include <deque>
#include <queue>

#include "core/engine/row_hash.h"
#include "core/model/records.h"

namespace sixhop::cluster {
namespace {

// `writer` may be null.
absl::Status PassCaches(BackupReader& reader, BackupWriter* writer) {
  for (const FrameKind kind : {FrameKind::kGraph, FrameKind::kIndexedField}) {
    while (true) {
      SIXHOP_ASSIGN_OR_RETURN(const std::string chunk, reader.ReadChunk(kind));
      if (chunk.empty()) break;
      if (writer != nullptr) SIXHOP_RETURN_IF_ERROR(writer->AddFrame(kind, chunk));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ShardState> SkipToEnd(BackupReader& reader) {
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const std::vector<StoredReceipt> receipts, reader.ReadReceipts());
    if (receipts.empty()) return reader.ReadEnd();
  }
}

struct Source {
  explicit Source(const Store::ChunkSource& next) : reader(next) {}

  BackupReader reader;
  std::span<const StoredPoint> points;
};

}  // namespace

absl::Status JoinBackups(std::span<const Store::ChunkSource> shards, const CollectionConfig& config,
                         const Layout& layout, const BackupSink& sink) {
  const bool alone = shards.size() == 1;
  ShardState state;
  BackupWriter writer(
      InPieces([&](std::string_view piece) { return sink(piece, state.row_count); }));
  SIXHOP_RETURN_IF_ERROR(writer.AddFrame(FrameKind::kConfig, EncodeConfig(config)));
  SIXHOP_RETURN_IF_ERROR(writer.AddLayout(layout));

  const auto later = [](const Source* a, const Source* b) {
    return a->points.front().id > b->points.front().id;
  };
  std::priority_queue<Source*, std::vector<Source*>, decltype(later)> queue;
  const auto refill = [&](Source& source) -> absl::Status {
    if (source.points.empty()) {
      SIXHOP_ASSIGN_OR_RETURN(source.points, source.reader.ReadPoints());
    }
    if (!source.points.empty()) {
      queue.push(&source);
      return absl::OkStatus();
    }
    SIXHOP_ASSIGN_OR_RETURN(const ShardState end, SkipToEnd(source.reader));
    if (alone) state.last_version = end.last_version;
    return absl::OkStatus();
  };
  std::deque<Source> sources;
  for (const Store::ChunkSource& next : shards) {
    Source& source = sources.emplace_back(next);
    SIXHOP_RETURN_IF_ERROR(source.reader.ReadConfig().status());
    SIXHOP_RETURN_IF_ERROR(PassCaches(source.reader, alone ? &writer : nullptr));
    SIXHOP_RETURN_IF_ERROR(refill(source));
  }
  while (!queue.empty()) {
    Source& source = *queue.top();
    queue.pop();
    StoredPoint point = source.points.front();
    // Each shard has given out the same versions.
    if (!alone) point.version = ++state.last_version;
    SIXHOP_RETURN_IF_ERROR(writer.AddPoint(point));
    ++state.row_count;
    state.digest += RowHash(point.id, point.version, PayloadHash(point.payload));
    source.points = source.points.subspan(1);
    SIXHOP_RETURN_IF_ERROR(refill(source));
  }
  return writer.AddFrame(FrameKind::kEnd, EncodeState(state));
}

absl::Status ReadPointsOnly(BackupReader& reader,
                            const std::function<absl::Status(std::span<const StoredPoint>)>& take) {
  SIXHOP_RETURN_IF_ERROR(PassCaches(reader, nullptr));
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const std::span<const StoredPoint> points, reader.ReadPoints());
    if (points.empty()) return SkipToEnd(reader).status();
    SIXHOP_RETURN_IF_ERROR(take(points));
  }
}

}  // namespace sixhop::cluster
