#include "core/engine/backup_format.h"

#include <simdjson.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/model/bytes.h"
#include "core/model/limits.h"
#include "core/model/records.h"
#include "core/model/validate.h"

namespace sixhop {
namespace {

constexpr std::string_view kMagic = "SIXHOPBK";
constexpr size_t kPreambleBytes = kMagic.size() + sizeof(kBackupVersion);
constexpr size_t kFrameHeaderBytes = sizeof(FrameKind) + sizeof(uint32_t);
constexpr size_t kChecksumBytes = sizeof(uint64_t);
// A restore syncs once for each frame of points.
constexpr size_t kGatheredFrameBytes = size_t{4} << 20;
// Leaves room for every write that can follow.
constexpr uint64_t kMaxCounter = uint64_t{1} << 62;

// Each frame's checksum seeds the next, so that none can be left out, repeated or moved.
uint64_t Checksum(std::string_view frame, uint64_t previous) {
  return XXH3_64bits_withSeed(frame.data(), frame.size(), previous);
}

template <class... Parts>
absl::Status Damaged(const Parts&... parts) {
  return absl::InvalidArgumentError(
      absl::StrCat("the backup is damaged: ", parts..., "; use another copy"));
}

absl::Status AsDamage(const absl::Status& status) {
  return status.ok() ? status : Damaged(status.message());
}

}  // namespace

absl::Status BackupWriter::AddFrame(FrameKind kind, std::string_view body) {
  SIXHOP_RETURN_IF_ERROR(Begin(kind));
  frame_ += body;
  return End();
}

absl::Status BackupWriter::AddLayout(const Layout& layout) {
  std::string body;
  AppendNumber(body, layout.shards);
  AppendNumber(body, layout.replicas);
  return AddFrame(FrameKind::kLayout, body);
}

absl::Status BackupWriter::AddPoint(const StoredPoint& point) {
  SIXHOP_RETURN_IF_ERROR(Gather(FrameKind::kPoints));
  AppendText(frame_, point.id);
  AppendNumber(frame_, point.version);
  AppendText(frame_,
             {reinterpret_cast<const char*>(point.vector.data()), point.vector.size_bytes()});
  AppendText(frame_, point.payload);
  return absl::OkStatus();
}

absl::Status BackupWriter::AddReceipt(uint32_t place, std::string_view bytes) {
  SIXHOP_RETURN_IF_ERROR(Gather(FrameKind::kReceipt));
  AppendNumber(frame_, place);
  AppendText(frame_, bytes);
  return absl::OkStatus();
}

absl::Status BackupWriter::Gather(FrameKind kind) {
  const bool has_room = kind == open_kind_ && frame_.size() - body_start_ < kGatheredFrameBytes;
  return has_room ? absl::OkStatus() : Begin(kind);
}

absl::Status BackupWriter::Begin(FrameKind kind) {
  if (open_kind_) SIXHOP_RETURN_IF_ERROR(End());
  frame_.clear();
  if (!std::exchange(begun_, true)) {
    // Growing would copy it, and touch twice the memory.
    frame_.reserve(kMaxBackupFrameBytes);
    frame_ += kMagic;
    AppendNumber(frame_, kBackupVersion);
  }
  AppendNumber(frame_, kind);
  AppendNumber<uint32_t>(frame_, 0);
  open_kind_ = kind;
  body_start_ = frame_.size();
  return absl::OkStatus();
}

absl::Status BackupWriter::End() {
  open_kind_.reset();
  const uint32_t body_bytes = frame_.size() - body_start_;
  std::memcpy(&frame_[body_start_ - sizeof(body_bytes)], &body_bytes, sizeof(body_bytes));
  checksum_ = Checksum(std::string_view(frame_).substr(body_start_ - kFrameHeaderBytes), checksum_);
  AppendNumber(frame_, checksum_);
  return sink_(frame_);
}

absl::StatusOr<CollectionConfig> BackupReader::ReadConfig() {
  SIXHOP_RETURN_IF_ERROR(ReadPreamble());
  SIXHOP_ASSIGN_OR_RETURN(const std::string_view body, ReadOnlyFrame(FrameKind::kConfig));
  absl::StatusOr<CollectionConfig> config = DecodeConfig(body);
  SIXHOP_RETURN_IF_ERROR(AsDamage(config.ok() ? ValidateConfig(*config) : config.status()));
  audit_.emplace(*config);
  SIXHOP_ASSIGN_OR_RETURN(const auto layout, ReadFrame(FrameKind::kLayout));
  if (layout) {
    ByteReader reader(*layout);
    layout_ = {reader.Read<uint32_t>(), reader.Read<uint32_t>()};
    SIXHOP_RETURN_IF_ERROR(AsDamage(reader.Finish("layout", true).status()));
  }
  return config;
}

absl::StatusOr<std::string> BackupReader::ReadChunk(FrameKind kind) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string_view> body, ReadFrame(kind));
  if (!body) return std::string();
  if (body->size() > kMaxCacheChunkBytes) return Damaged("a chunk is too long");
  // Replies list the fields, and could not be parsed with such a name in them.
  if (kind == FrameKind::kIndexedField && !simdjson::validate_utf8(*body)) {
    return Damaged("a field's name is not valid UTF-8");
  }
  return std::string(*body);
}

absl::StatusOr<std::span<const StoredPoint>> BackupReader::ReadPoints() {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string_view> body,
                          ReadFrame(FrameKind::kPoints));
  points_.clear();
  if (!body) return points_;
  // Vectors are copied, because a frame does not align them.
  components_.resize(std::max(components_.size(), body->size() / sizeof(float) + 1));
  float* free = components_.data();
  for (ByteReader reader(*body); reader.more();) {
    StoredPoint& point = points_.emplace_back();
    point.id = reader.ReadText();
    point.version = reader.Read<uint64_t>();
    const std::string_view vector = reader.ReadText();
    point.payload = reader.ReadText();
    if (!reader.valid() || vector.size() % sizeof(float) != 0) {
      return Damaged("row ", audit_->count(), " is malformed");
    }
    vector.copy(reinterpret_cast<char*>(free), vector.size());
    point.vector = {free, vector.size() / sizeof(float)};
    free += point.vector.size();
    SIXHOP_RETURN_IF_ERROR(AsDamage(audit_->Add(point)));
    versions_.push_back(point.version);
  }
  if (audit_->count() > kMaxShardPoints) return Damaged("it holds too many points");
  return points_;
}

absl::StatusOr<std::vector<StoredReceipt>> BackupReader::ReadReceipts() {
  SIXHOP_ASSIGN_OR_RETURN(const auto body, ReadFrame(FrameKind::kReceipt));
  std::vector<StoredReceipt> receipts;
  ByteReader reader(body.value_or(""));
  while (reader.more()) {
    receipts.push_back({reader.Read<uint32_t>(), std::string(reader.ReadText())});
  }
  if (!reader.valid()) return Damaged("a receipt is malformed");
  return receipts;
}

absl::StatusOr<ShardState> BackupReader::ReadEnd() {
  SIXHOP_ASSIGN_OR_RETURN(const std::string_view body, ReadOnlyFrame(FrameKind::kEnd));
  absl::StatusOr<ShardState> state = DecodeState(body);
  SIXHOP_RETURN_IF_ERROR(AsDamage(state.ok() ? audit_->Finish(*state) : state.status()));
  std::ranges::sort(versions_);
  if (std::ranges::adjacent_find(versions_) != versions_.end() ||
      std::max(state->last_version, state->position) > kMaxCounter) {
    return Damaged("its rows' versions are not valid");
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::string_view rest, Peek(1));
  if (!rest.empty()) return Damaged("it goes on after its end at byte ", offset_);
  return state;
}

absl::StatusOr<std::string_view> BackupReader::Peek(size_t count) {
  while (buffer_.size() - unread_ < count && !ended_) {
    SIXHOP_ASSIGN_OR_RETURN(const std::string piece, next_());
    ended_ = piece.empty();
    buffer_.erase(0, std::exchange(unread_, 0));
    buffer_ += piece;
  }
  return std::string_view(buffer_).substr(unread_);
}

absl::Status BackupReader::ReadPreamble() {
  SIXHOP_ASSIGN_OR_RETURN(const std::string_view bytes, Peek(kPreambleBytes));
  ByteReader reader(bytes);
  const bool ours = reader.Take(kMagic.size()) == kMagic;
  const auto version = reader.Read<uint32_t>();
  if (!ours || version == 0) {
    return absl::InvalidArgumentError(
        bytes.empty() ? "the backup is empty"
                      : "this is not a Sixhop backup; unpack it if it is compressed, and use "
                        "import for a file of points");
  }
  if (version > kBackupVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the backup has format ", version, ", but this server reads format ",
                     kBackupVersion, "; restore it on a server as new as the one that wrote it"));
  }
  offset_ = unread_ = kPreambleBytes;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string_view>> BackupReader::ReadFrame(FrameKind kind) {
  SIXHOP_ASSIGN_OR_RETURN(std::string_view bytes, Peek(kFrameHeaderBytes));
  ByteReader header(bytes);
  const auto found = FrameKind{header.Read<char>()};
  const size_t body_bytes = header.Read<uint32_t>();
  if (header.valid() && found != kind) return std::nullopt;
  if (header.valid() && (body_bytes == 0 || body_bytes > kMaxBackupFrameBytes)) {
    return Damaged("the frame at byte ", offset_, " has a wrong length");
  }
  const size_t frame_bytes = kFrameHeaderBytes + body_bytes + kChecksumBytes;
  SIXHOP_ASSIGN_OR_RETURN(bytes, Peek(frame_bytes));
  if (bytes.size() < frame_bytes) {
    return Damaged("it is cut short after ", offset_ + bytes.size(), " bytes");
  }
  ByteReader frame(bytes);
  const std::string_view checked = frame.Take(kFrameHeaderBytes + body_bytes);
  checksum_ = Checksum(checked, checksum_);
  if (frame.Read<uint64_t>() != checksum_) {
    return Damaged("the frame at byte ", offset_, " fails its checksum");
  }
  unread_ += frame_bytes;
  offset_ += frame_bytes;
  return checked.substr(kFrameHeaderBytes);
}

absl::StatusOr<std::string_view> BackupReader::ReadOnlyFrame(FrameKind kind) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<std::string_view> body, ReadFrame(kind));
  if (!body) return Damaged("the frame at byte ", offset_, " is out of place");
  return *body;
}

}  // namespace sixhop
