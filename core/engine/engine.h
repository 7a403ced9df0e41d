#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/engine/collection.h"
#include "core/engine/options.h"
#include "core/model/collection.h"
#include "core/model/store.h"

namespace sixhop {

// The collections of one store, by name and by alias. Thread-safe. Changes are synced before they
// return; Find, Describe and List never wait for one.
class Engine {
 public:
  // Reads the catalog and returns, while collections load in the background. `store` must outlive
  // the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(Store& store, EngineOptions options = {});

  // Stops background work without a snapshot. No call may be running.
  ~Engine();

  // Stops background work and snapshots every graph that has changed. No call may be running or
  // follow.
  absl::Status Close();

  absl::StatusOr<CollectionInfo> Create(const CollectionConfig& config);
  absl::StatusOr<CollectionInfo> Update(std::string_view name, const OptionsUpdate& update);
  // Takes a collection's own name, and removes its aliases with it.
  absl::Status Drop(std::string_view name);
  absl::Status UpdateAliases(std::span<const AliasChange> changes);
  // Makes a collection of the backup that `next` returns in pieces of any size, and returns once it
  // serves. Until then nothing has the name, and a failure or a crash leaves nothing behind.
  // BackupReader lists the errors of a backup. No other call waits for this one.
  absl::StatusOr<CollectionInfo> Restore(std::string_view name, const Store::ChunkSource& next,
                                         const Cancellation& cancellation = {});

  // Catalog::membership, which the engine keeps for a cluster's node and does not read.
  std::string Membership() const;
  absl::Status SetMembership(std::string membership);

  absl::StatusOr<Collection> Find(std::string_view name) const;
  absl::StatusOr<CollectionInfo> Describe(std::string_view name) const;
  // Up to `limit` collections whose names sort after `after`.
  std::vector<CollectionInfo> List(std::string_view after, size_t limit) const;

  StoreUsage Usage() const;

  // The instruction set that the kernels use on this CPU.
  static std::string_view SimdTarget();

 private:
  struct Parts;
  explicit Engine(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop
