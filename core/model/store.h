// What the engine needs from durable storage.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/model/collection.h"

namespace sixhop {

// Names the rows, state and graph of one shard. A number is never used twice.
using ShardId = uint64_t;

struct CollectionRecord {
  ShardId shard = 0;
  CollectionConfig config;

  bool operator==(const CollectionRecord&) const = default;
};

using Aliases = std::map<std::string, ShardId, std::less<>>;

struct Catalog {
  std::vector<CollectionRecord> collections;  // In order of shard.
  Aliases aliases;
  ShardId next_shard = 1;         // Above every shard that was ever put, dropped ones too.
  std::vector<ShardId> reserved;  // Those that were reserved, and neither put nor dropped since.
  std::string membership;         // What a node of a cluster knows of it. Empty on one server.
};

// One atomic change to the catalog.
struct CatalogChange {
  std::optional<CollectionRecord> put;  // Creates or replaces the record of its shard.
  std::optional<ShardId> drop;          // Removes the record and everything stored for the shard.
  std::optional<Aliases> aliases;       // Replaces all aliases.
  std::optional<ShardId> reserve;       // Lets a shard be filled before its record is put.
  std::optional<std::string> membership;
};

// Stored in the same batch as the rows that it describes. All zero for a new shard.
struct ShardState {
  uint64_t position = 0;      // The number of changes applied.
  uint64_t last_version = 0;  // The highest row version given out.
  uint64_t row_count = 0;
  uint64_t digest = 0;  // The sum of every row's hash, which reveals rows that a load missed.

  bool operator==(const ShardState&) const = default;
};

// The new state of one point. A row (version and vector) and its payload are stored apart.
struct RowChange {
  enum class Kind {
    kPut,         // Replaces the row and the payload.
    kPutPayload,  // Replaces the payload, and leaves the row as it is.
    kDelete,      // Removes both.
  };
  Kind kind = Kind::kPut;
  std::string_view id;
  uint64_t version = 0;           // For kPut: names this vector among all that the shard has held.
  std::span<const float> vector;  // For kPut. Empty for none.
  std::string_view payload;       // Empty for none.
  bool had_payload = false;  // Whether a payload is stored now, so that none is deleted in vain.
};

// What a replica remembers of one record of its log. It replaces the receipt in the same place.
struct StoredReceipt {
  uint32_t place = 0;
  std::string bytes;
};

// One atomic change to a shard. Ids are distinct. Applying it depends on no clock or chance.
struct Change {
  std::vector<RowChange> rows;
  ShardState state;
  std::vector<StoredReceipt> receipts;
};

// A row and its payload. The views are valid during the call that they are passed to.
struct StoredPoint {
  std::string_view id;
  uint64_t version = 0;
  std::span<const float> vector;  // Empty for none.
  std::string_view payload;       // Empty for none.
};

// The ids from `first` to `last`, both included. An empty one sets no bound.
struct IdBounds {
  std::string_view first;
  std::string_view last;
};

// Whether what is read is worth caching.
enum class Reuse { kLikely, kUnlikely };

// One shard as it was at one moment. Thread-safe. It must not outlive its Store.
class ShardSnapshot {
 public:
  // The views are valid during the call. A visitor's error ends the scan and is returned.
  using RowVisitor = std::function<absl::Status(std::string_view id, uint64_t version,
                                                std::span<const float> vector)>;
  using PayloadVisitor = std::function<absl::Status(std::string_view id, std::string_view payload)>;
  using PointVisitor = std::function<absl::Status(const StoredPoint& point)>;
  using ReceiptVisitor = std::function<absl::Status(uint32_t place, std::string_view bytes)>;

  virtual ~ShardSnapshot() = default;

  virtual absl::StatusOr<ShardState> ReadState() const = 0;
  // Both scans go in bytewise order of id. Points without a payload have no entry in the second.
  virtual absl::Status ScanRows(const RowVisitor& visit) const = 0;
  virtual absl::Status ScanPayloads(IdBounds range, const PayloadVisitor& visit) const = 0;
  // Both at once. DATA_LOSS for a payload without a row.
  virtual absl::Status ScanPoints(const PointVisitor& visit) const = 0;
  virtual absl::Status ScanReceipts(const ReceiptVisitor& visit) const = 0;
  // One payload for each id, empty where there is none.
  virtual absl::StatusOr<std::vector<std::string>> ReadPayloads(
      std::span<const std::string_view> ids, Reuse reuse) const = 0;
};

// What a shard can make again from its rows. The store keeps each as opaque chunks.
enum class Cache { kGraph, kIndexedFields, kCalibration };
inline constexpr std::array kAllCaches = {Cache::kGraph, Cache::kIndexedFields,
                                          Cache::kCalibration};

inline constexpr size_t kMaxCacheChunkBytes = size_t{4} << 20;

// The fields of the API's GetServerInfoResponse.
struct StoreUsage {
  uint64_t disk_bytes = 0;
  uint64_t free_disk_bytes = 0;
  uint64_t reserved_disk_bytes = 0;
  uint64_t buffer_bytes = 0;
  uint64_t max_buffer_bytes = 0;
};

// Thread-safe. The engine makes one catalog change at a time, one Commit at a time for each shard,
// and one WriteCache at a time for each shard and cache.
//
// Errors: DATA_LOSS for damage, RESOURCE_EXHAUSTED for a full disk, UNAVAILABLE for other failed
// I/O. After a failed commit it is unknown whether the change was stored. A full disk still takes
// drops, and changes that only delete, for as long as the store's reserve lasts.
class Store {
 public:
  // Returns the next chunk, or an empty one at the end. An error ends the write.
  using ChunkSource = std::function<absl::StatusOr<std::string>()>;
  using ChunkVisitor = std::function<absl::Status(std::string_view chunk)>;

  virtual ~Store() = default;

  virtual absl::StatusOr<Catalog> ReadCatalog() = 0;
  // Both commits are synced before they return.
  virtual absl::Status CommitCatalog(const CatalogChange& change) = 0;
  virtual absl::Status Commit(ShardId shard, const Change& change) = 0;
  // Call after a failed commit. Once it returns OK, reads show what a restart would show, and
  // commits are taken again.
  virtual absl::Status Resume() = 0;

  // Cheap, and never waits for a commit.
  virtual std::shared_ptr<const ShardSnapshot> Snapshot(ShardId shard) = 0;

  // Replaces a cache. Until this returns OK, a restart finds either the old chunks or the new.
  virtual absl::Status WriteCache(ShardId shard, Cache cache, const ChunkSource& next) = 0;
  // Visits the chunks in order. NOT_FOUND if none were ever written, and DATA_LOSS if one is
  // missing or fails its checksum.
  virtual absl::Status ReadCache(ShardId shard, Cache cache, const ChunkVisitor& visit) = 0;

  // Says that deleted and replaced rows take much of the shard's space. Returns at once; the store
  // gives the space back in the background.
  virtual void ReclaimSpace(ShardId shard) = 0;

  virtual StoreUsage Usage() = 0;
};

}  // namespace sixhop
