// Backups, checks of a collection, and facts about the server. docs/durability.md describes them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace sixhop::client {

struct Verification {
  std::vector<std::string> problems;  // Each with its remedy. Empty for a sound collection.
  uint64_t point_count = 0;
  uint64_t linked_count = 0;
  uint32_t field_index_count = 0;
};

// The fields of the API's GetServerInfoResponse.
struct ServerInfo {
  std::string version;
  std::string simd_target;
  uint64_t disk_bytes = 0;
  uint64_t free_disk_bytes = 0;
  uint64_t reserved_disk_bytes = 0;
  uint64_t buffer_bytes = 0;
  uint64_t max_buffer_bytes = 0;
  std::string node_id;  // Empty unless the server is part of a cluster.
};

// In a cluster, each defaults to that of the collection that was backed up.
struct RestoreOptions {
  std::optional<uint32_t> shards;
  std::optional<uint32_t> replicas;
};

// Hands the backup to `write` in pieces, each with the number of points so far, and returns how
// many it holds. It is whole only if this returns OK. A failure of `write` ends the call.
absl::StatusOr<uint64_t> Backup(
    const Client& client, std::string_view collection,
    const std::function<absl::Status(std::string_view piece, uint64_t point_count)>& write);

// Makes a new collection of the pieces that `read` returns, each of at most a few MiB and valid
// until the next, and then an empty one. After a failure of `read` no collection is made.
absl::StatusOr<CollectionInfo> Restore(
    const Client& client, std::string_view collection,
    const std::function<absl::StatusOr<std::string_view>()>& read,
    const RestoreOptions& options = {});

// It reads the whole collection within one request, so give the client a long timeout.
absl::StatusOr<Verification> Verify(const Client& client, std::string_view collection);

absl::StatusOr<ServerInfo> GetServerInfo(const Client& client);

}  // namespace sixhop::client
