#include "core/engine/engine.h"

#include <map>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "core/engine/backup.h"
#include "core/engine/catalog_writer.h"
#include "core/engine/footprint.h"
#include "core/engine/shard.h"
#include "core/model/names.h"
#include "core/model/validate.h"
#include "core/simd/kernels.h"

namespace sixhop {

struct Engine::Parts {
  Parts(Store& store, EngineOptions options, ShardId next_shard)
      : resources{store, std::move(options)}, catalog(store, next_shard) {}

  // Requires one of the two mutexes.
  absl::StatusOr<std::shared_ptr<Shard>> Find(std::string_view name) const {
    SIXHOP_ASSIGN_OR_RETURN(const ShardId id, table.Find(name));
    return by_id.at(id);
  }

  // Holds no lock while the shard may make it wait.
  CollectionInfo Describe(Shard& shard) const {
    CollectionInfo info = shard.Describe();
    const std::shared_lock lock(names_mutex);
    info.aliases = table.AliasesOf(shard.id());
    return info;
  }

  std::shared_ptr<Shard> Start(CollectionRecord record, bool is_new) {
    auto shard = std::make_shared<Shard>(resources, std::move(record));
    shard->Start(is_new);
    return shard;
  }

  void Add(const std::shared_ptr<Shard>& shard) {
    const std::lock_guard lock(names_mutex);
    table.names[shard->initial_config().name] = shard->id();
    by_id[shard->id()] = shard;
  }

  // 0 if they cannot be read, which the shard's load reports.
  uint64_t StoredRows(ShardId id) const {
    return resources.store.Snapshot(id)->ReadState().value_or(ShardState()).row_count;
  }

  absl::StatusOr<ShardId> Reserve(std::string_view name) {
    const std::lock_guard lock(catalog_mutex);
    SIXHOP_RETURN_IF_ERROR(table.CheckUnused(name));
    const ShardId id = catalog.NewShard();
    SIXHOP_RETURN_IF_ERROR(catalog.Commit({.reserve = id}, {.drop = id}));
    return id;
  }

  // Gives a reserved shard its name. It loads first, so that one that cannot never gets it.
  absl::StatusOr<CollectionInfo> Adopt(const CollectionRecord& record,
                                       const Cancellation& cancellation) {
    const size_t bytes = StoredRows(record.shard) * LeastBytesPerPoint(record.config);
    SIXHOP_ASSIGN_OR_RETURN(const SpareMemory::Claim claim,
                            resources.spare_memory.ClaimFor("the collection", bytes));
    const std::shared_ptr<Shard> shard = Start(record, /*is_new=*/false);
    absl::Cleanup close = [&] { shard->Close(); };
    SIXHOP_RETURN_IF_ERROR(shard->WaitReady(cancellation));
    const std::lock_guard lock(catalog_mutex);
    SIXHOP_RETURN_IF_ERROR(table.CheckUnused(record.config.name));
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_RETURN_IF_ERROR(catalog.Commit({.put = record}, {.drop = record.shard}));
    std::move(close).Cancel();
    Add(shard);
    return Describe(*shard);
  }

  // Drops a reserved shard. If that fails, the next change or the next start does it.
  void Abandon(ShardId id) {
    const std::lock_guard lock(catalog_mutex);
    catalog.Commit({.drop = id}, {.drop = id}).IgnoreError();
  }

  EngineResources resources;

  // Held for the whole of a change, across its sync. Guards the two members below.
  std::mutex catalog_mutex;
  CatalogWriter catalog;
  std::string membership;

  // Changing these takes both mutexes.
  mutable FairSharedMutex names_mutex;
  NameTable table;
  std::map<ShardId, std::shared_ptr<Shard>> by_id;
};

Engine::Engine(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(Store& store, EngineOptions options) {
  SIXHOP_ASSIGN_OR_RETURN(Catalog catalog, store.ReadCatalog());
  auto parts = std::make_unique<Parts>(store, std::move(options), catalog.next_shard);
  parts->table.aliases = std::move(catalog.aliases);
  parts->membership = std::move(catalog.membership);
  // The smallest load first, so that none waits for a large one.
  std::multimap<uint64_t, CollectionRecord> by_size;
  for (CollectionRecord& record : catalog.collections) {
    const uint64_t size = parts->StoredRows(record.shard) * record.config.dimension;
    by_size.emplace(size, std::move(record));
  }
  for (auto& [size, record] : by_size) {
    parts->Add(parts->Start(std::move(record), /*is_new=*/false));
  }
  for (const ShardId unfinished : catalog.reserved) parts->Abandon(unfinished);
  return std::unique_ptr<Engine>(new Engine(std::move(parts)));
}

Engine::~Engine() {
  for (const auto& [id, shard] : parts_->by_id) shard->Stop();
  parts_->resources.threads.Stop();
}

absl::Status Engine::Close() {
  absl::Status status = parts_->catalog.Settle();
  for (const auto& [id, shard] : parts_->by_id) shard->Stop();
  for (const auto& [name, id] : parts_->table.names) {
    status.Update(Annotate(parts_->by_id.at(id)->SaveGraph(), "collection " + Quote(name)));
  }
  return status;
}

absl::StatusOr<CollectionInfo> Engine::Create(const CollectionConfig& config) {
  SIXHOP_RETURN_IF_ERROR(ValidateConfig(config));
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_RETURN_IF_ERROR(parts_->table.CheckUnused(config.name));
  const CollectionRecord record = {parts_->catalog.NewShard(), config};
  SIXHOP_RETURN_IF_ERROR(parts_->catalog.Commit({.put = record}, {.drop = record.shard}));
  parts_->Add(parts_->Start(record, /*is_new=*/true));
  return Describe(config.name);
}

absl::StatusOr<CollectionInfo> Engine::Restore(std::string_view name,
                                               const Store::ChunkSource& next,
                                               const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(ValidateName("collection", name));
  BackupReader reader(next);
  SIXHOP_ASSIGN_OR_RETURN(CollectionConfig config, reader.ReadConfig());
  config.name = name;
  SIXHOP_ASSIGN_OR_RETURN(const ShardId id, parts_->Reserve(name));
  const absl::Status filled = FillShard(reader, parts_->resources.store, id, cancellation);
  absl::StatusOr<CollectionInfo> info =
      filled.ok() ? parts_->Adopt({id, std::move(config)}, cancellation) : filled;
  if (!info.ok()) parts_->Abandon(id);
  return info;
}

absl::StatusOr<CollectionInfo> Engine::Update(std::string_view name, const OptionsUpdate& update) {
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Shard> shard, parts_->Find(name));
  const CollectionInfo info = shard->Describe();
  const CollectionRecord before = {shard->id(), info.config};
  CollectionRecord after = before;
  after.config.options = update.AppliedTo(before.config.options);
  SIXHOP_RETURN_IF_ERROR(ValidateConfig(after.config));
  // Before the commit, or options that do not fit would exhaust memory again at every start.
  if (const size_t added = AddedBytesPerVector(before.config, after.config.options); added > 0) {
    const bool loaded = info.state == CollectionState::kReady;
    const size_t bytes = added * (loaded ? info.vector_count : parts_->StoredRows(shard->id()));
    SIXHOP_RETURN_IF_ERROR(parts_->resources.spare_memory.ClaimFor("the change", bytes).status());
  }
  SIXHOP_RETURN_IF_ERROR(parts_->catalog.Commit({.put = after}, {.put = before}));
  shard->SetOptions(after.config.options);
  return parts_->Describe(*shard);
}

absl::Status Engine::Drop(std::string_view name) {
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_RETURN_IF_ERROR(parts_->catalog.Settle());
  // A shard whose write failed reads the store as it was then, which would keep the dropped rows on
  // the disk. Its next write ends that, but a disk without room lets none in.
  for (const auto& [id, shard] : parts_->by_id) shard->RecoverFromFailedWrite().IgnoreError();
  std::unique_lock names_lock(parts_->names_mutex);
  SIXHOP_ASSIGN_OR_RETURN(const ShardId id, parts_->table.Remove(name));
  const std::shared_ptr<Shard> shard = std::move(parts_->by_id.extract(id).mapped());
  names_lock.unlock();
  shard->Close();
  const CatalogChange change = {.drop = id, .aliases = parts_->table.aliases};
  return parts_->catalog.Commit(change, change);
}

absl::Status Engine::UpdateAliases(std::span<const AliasChange> changes) {
  const std::lock_guard lock(parts_->catalog_mutex);
  NameTable& table = parts_->table;
  SIXHOP_ASSIGN_OR_RETURN(Aliases aliases, table.ChangedAliases(changes));
  SIXHOP_RETURN_IF_ERROR(parts_->catalog.Commit({.aliases = aliases}, {.aliases = table.aliases}));
  const std::lock_guard names_lock(parts_->names_mutex);
  table.aliases = std::move(aliases);
  return absl::OkStatus();
}

std::string Engine::Membership() const {
  const std::lock_guard lock(parts_->catalog_mutex);
  return parts_->membership;
}

absl::Status Engine::SetMembership(std::string membership) {
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_RETURN_IF_ERROR(
      parts_->catalog.Commit({.membership = membership}, {.membership = parts_->membership}));
  parts_->membership = std::move(membership);
  return absl::OkStatus();
}

absl::StatusOr<Collection> Engine::Find(std::string_view name) const {
  const std::shared_lock lock(parts_->names_mutex);
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Shard> shard, parts_->Find(name));
  return Collection(std::move(shard));
}

absl::StatusOr<CollectionInfo> Engine::Describe(std::string_view name) const {
  std::shared_lock lock(parts_->names_mutex);
  SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Shard> shard, parts_->Find(name));
  lock.unlock();
  return parts_->Describe(*shard);
}

std::vector<CollectionInfo> Engine::List(std::string_view after, size_t limit) const {
  std::vector<std::shared_ptr<Shard>> shards;
  std::shared_lock lock(parts_->names_mutex);
  for (auto it = parts_->table.names.upper_bound(after);
       it != parts_->table.names.end() && shards.size() < limit; ++it) {
    shards.push_back(parts_->by_id.at(it->second));
  }
  lock.unlock();
  std::vector<CollectionInfo> page;
  page.reserve(shards.size());
  for (const std::shared_ptr<Shard>& shard : shards) page.push_back(parts_->Describe(*shard));
  return page;
}

StoreUsage Engine::Usage() const { return parts_->resources.store.Usage(); }

std::string_view Engine::SimdTarget() { return simd::BestKernels().target; }

}  // namespace sixhop
