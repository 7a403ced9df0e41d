// A cluster's backups are those of one server, so a collection can move between the two.
#pragma once

#include <functional>
#include <span>

#include "core/engine/backup.h"

namespace sixhop::cluster {

// Joins the backups of a collection's shards into one. Only that of a single shard keeps its graph.
absl::Status JoinBackups(std::span<const Store::ChunkSource> shards, const CollectionConfig& config,
                         const Layout& layout, const BackupSink& sink);

// Passes on the points that follow a backup's config, and returns OK if the backup was whole.
absl::Status ReadPointsOnly(BackupReader& reader,
                            const std::function<absl::Status(std::span<const StoredPoint>)>& take);

}  // namespace sixhop::cluster
