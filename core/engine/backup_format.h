// The bytes of a backup. docs/durability.md has the tables. A change needs a new kBackupVersion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/engine/point_audit.h"
#include "core/model/store.h"

namespace sixhop {

inline constexpr uint32_t kBackupVersion = 1;
inline constexpr size_t kMaxBackupFrameBytes = size_t{8} << 20;

// In the order in which they come.
enum class FrameKind : char {
  kConfig = 'C',
  kLayout = 'L',  // Only from a cluster.
  kGraph = 'G',
  kIndexedField = 'F',
  kPoints = 'P',
  kReceipt = 'R',  // Only from one replica to another.
  kEnd = 'E',
};

// Writes a backup: one kConfig frame, the others in their order, and one kEnd.
class BackupWriter {
 public:
  using Sink = std::function<absl::Status(std::string_view bytes)>;

  explicit BackupWriter(Sink sink) : sink_(std::move(sink)) {}

  absl::Status AddFrame(FrameKind kind, std::string_view body);
  absl::Status AddLayout(const Layout& layout);
  // Both gather, and write a frame when there is enough or another kind follows.
  absl::Status AddPoint(const StoredPoint& point);
  absl::Status AddReceipt(uint32_t place, std::string_view bytes);

 private:
  // Makes sure that a frame of this kind is open, and has room.
  absl::Status Gather(FrameKind kind);
  // Ends the open frame, if there is one, and begins another.
  absl::Status Begin(FrameKind kind);
  absl::Status End();

  Sink sink_;
  bool begun_ = false;
  std::optional<FrameKind> open_kind_;
  std::string frame_;  // The open one, after the preamble if it is the first.
  size_t body_start_ = 0;
  uint64_t checksum_ = 0;
};

// Reads a backup from pieces of any size, and holds about one frame. Nothing that it returns has
// failed a check, but only ReadEnd shows that the backup is whole. Call the methods in their order.
//
// Errors: INVALID_ARGUMENT for what is no backup, is cut or altered, or holds a point or a setting
// that a request could not; FAILED_PRECONDITION for a newer version; and those of the source.
class BackupReader {
 public:
  // `next` returns no bytes at the end. It must outlive the reader.
  explicit BackupReader(const Store::ChunkSource& next) : next_(next) {}

  absl::StatusOr<CollectionConfig> ReadConfig();
  // Known after ReadConfig.
  const std::optional<Layout>& layout() const { return layout_; }
  // The next chunk of a cache, or no bytes after its last.
  absl::StatusOr<std::string> ReadChunk(FrameKind kind);
  // The next points, which stay valid until the next call, or none after the last.
  absl::StatusOr<std::span<const StoredPoint>> ReadPoints();
  // The next receipts, or none after the last.
  absl::StatusOr<std::vector<StoredReceipt>> ReadReceipts();
  absl::StatusOr<ShardState> ReadEnd();

 private:
  // The unread bytes: at least `count`, unless the backup ends first.
  absl::StatusOr<std::string_view> Peek(size_t count);
  absl::Status ReadPreamble();
  // The body of the next frame, or nothing if it is of another kind.
  absl::StatusOr<std::optional<std::string_view>> ReadFrame(FrameKind kind);
  absl::StatusOr<std::string_view> ReadOnlyFrame(FrameKind kind);

  const Store::ChunkSource& next_;
  std::string buffer_;
  size_t unread_ = 0;    // Where in the buffer those bytes begin.
  uint64_t offset_ = 0;  // Where in the backup they do.
  bool ended_ = false;
  uint64_t checksum_ = 0;

  std::optional<Layout> layout_;
  std::optional<PointAudit> audit_;
  std::vector<uint64_t> versions_;
  std::vector<StoredPoint> points_;
  std::vector<float> components_;
};

}  // namespace sixhop
