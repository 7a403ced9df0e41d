// From a collection to a backup, and from a backup to the store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/cancellation.h"
#include "core/engine/backup_format.h"
#include "core/engine/collection.h"

namespace sixhop {

// The copies of such a piece stay in the processor's cache.
inline constexpr size_t kMaxBackupPieceBytes = size_t{256} << 10;

// Takes a backup's next bytes, and the number of points so far. Its error ends the backup.
using BackupSink = std::function<absl::Status(std::string_view piece, uint64_t point_count)>;

// Passes bytes on in pieces of at most kMaxBackupPieceBytes.
BackupWriter::Sink InPieces(BackupWriter::Sink sink);

// Writes the collection as it was at one moment of this call, with its graph and the list of its
// indexed fields. No other call waits for it. DATA_LOSS, and no end frame, if the rows are damaged.
absl::Status WriteBackup(const Collection& collection, const BackupSink& sink,
                         const Cancellation& cancellation = {}, bool with_caches = true);

// Stores all that follows a backup's config in an empty shard. After an error, drop the shard.
absl::Status FillShard(BackupReader& reader, Store& store, ShardId shard,
                       const Cancellation& cancellation);

}  // namespace sixhop
