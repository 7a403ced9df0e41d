#pragma once

#include <optional>
#include <utility>

#include "core/model/store.h"

namespace sixhop {

// Commits changes to the catalog. One that fails may still have been stored, so before the next
// this makes the store agree with memory again. Not thread-safe.
class CatalogWriter {
 public:
  CatalogWriter(Store& store, ShardId next_shard) : store_(store), next_shard_(next_shard) {}

  ShardId NewShard() { return next_shard_++; }

  // `if_failed` leads to what memory holds after a failure, whether or not `change` was stored.
  absl::Status Commit(const CatalogChange& change, CatalogChange if_failed) {
    SIXHOP_RETURN_IF_ERROR(Settle());
    const absl::Status status = store_.CommitCatalog(change);
    if (!status.ok()) unsettled_ = std::move(if_failed);
    return Annotate(status, "the change may or may not have been stored");
  }

  // Commits the `if_failed` of a change that has failed, if there is one.
  absl::Status Settle() {
    if (!unsettled_) return absl::OkStatus();
    SIXHOP_RETURN_IF_ERROR(store_.Resume());
    SIXHOP_RETURN_IF_ERROR(store_.CommitCatalog(*unsettled_));
    unsettled_.reset();
    return absl::OkStatus();
  }

 private:
  Store& store_;
  ShardId next_shard_;
  std::optional<CatalogChange> unsettled_;
};

}  // namespace sixhop
