#include "core/engine/engine.h"

#include <algorithm>
#include <map>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "core/engine/backup.h"
#include "core/engine/shard.h"
#include "core/lsh/edge_sketches.h"
#include "core/model/names.h"
#include "core/model/validate.h"
#include "core/simd/kernels.h"

namespace sixhop {
namespace {

// A 4-bit code, the links of the base layer, and the original if it is resident.
size_t LeastBytesPerPoint(const CollectionConfig& config) {
  const size_t floats = config.options.memory == Memory::kResident ? config.dimension : 0;
  return config.dimension / 2 + sizeof(Link) * 2 * config.options.m + sizeof(float) * floats;
}

// The most that a change of options adds while it is applied. 0 for one that only frees memory.
size_t AddedBytesPerVector(const CollectionConfig& config, const CollectionOptions& next) {
  const bool adds_lsh = next.lsh && !config.options.lsh;
  const bool adds_originals =
      next.memory == Memory::kResident && config.options.memory != Memory::kResident;
  if (!adds_lsh && !adds_originals) return 0;
  const auto codebook =
      std::make_shared<Codebook>(config.metric, std::vector<float>(config.dimension));
  // The new codes are made while the old ones serve.
  size_t bytes = codebook->coordinates() / 2;
  if (adds_originals) bytes += sizeof(float) * config.dimension;
  if (adds_lsh) {
    bytes += EdgeSketches(codebook, size_t{2} * std::max(config.options.m, next.m)).row_bytes() +
             SketchBlockBytes(*codebook, SketchUse::kScan) / simd::kSketchLanes;
  }
  return bytes;
}

}  // namespace

struct Engine::Parts {
  Parts(Store& store, EngineOptions options)
      : store(store),
        options(std::move(options)),
        threads(this->options.threads),
        audit_budget(this->options.audit_cpu_share * UsableCores()) {}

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
    auto shard = std::make_shared<Shard>(store, threads, audit_budget, options, std::move(record));
    shard->Start(is_new);
    return shard;
  }

  void Add(const std::shared_ptr<Shard>& shard) {
    const std::lock_guard lock(names_mutex);
    table.names[shard->initial_config().name] = shard->id();
    by_id[shard->id()] = shard;
  }

  // A failed change may have been stored. Before the next one, this makes the store agree with
  // memory. Both require catalog_mutex.
  absl::Status Settle() {
    if (!unsettled) return absl::OkStatus();
    SIXHOP_RETURN_IF_ERROR(store.Resume());
    SIXHOP_RETURN_IF_ERROR(store.CommitCatalog(*unsettled));
    unsettled.reset();
    return absl::OkStatus();
  }

  absl::Status Commit(const CatalogChange& change, CatalogChange if_failed) {
    SIXHOP_RETURN_IF_ERROR(Settle());
    const absl::Status status = store.CommitCatalog(change);
    if (!status.ok()) unsettled = std::move(if_failed);
    return Annotate(status, "the change may or may not have been stored");
  }

  absl::StatusOr<ShardId> Reserve(std::string_view name) {
    const std::lock_guard lock(catalog_mutex);
    SIXHOP_RETURN_IF_ERROR(table.CheckUnused(name));
    const ShardId id = next_shard++;
    SIXHOP_RETURN_IF_ERROR(Commit({.reserve = id}, {.drop = id}));
    return id;
  }

  absl::Status CheckRoom(const std::string& what, size_t bytes) const {
    if (options.MayTake(bytes)) return absl::OkStatus();
    return absl::ResourceExhaustedError("memory is nearly full: " + what + " needs at least " +
                                        std::to_string(bytes >> 20) +
                                        " MiB; drop another, or raise the memory budget");
  }

  // Gives a reserved shard its name. It loads first, so that one that cannot never gets it.
  absl::StatusOr<CollectionInfo> Adopt(const CollectionRecord& record,
                                       const Cancellation& cancellation) {
    SIXHOP_ASSIGN_OR_RETURN(const ShardState state, store.Snapshot(record.shard)->ReadState());
    SIXHOP_RETURN_IF_ERROR(
        CheckRoom("the collection", state.row_count * LeastBytesPerPoint(record.config)));
    const std::shared_ptr<Shard> shard = Start(record, /*is_new=*/false);
    absl::Cleanup close = [&] { shard->Close(); };
    SIXHOP_RETURN_IF_ERROR(shard->WaitReady(cancellation));
    const std::lock_guard lock(catalog_mutex);
    SIXHOP_RETURN_IF_ERROR(table.CheckUnused(record.config.name));
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_RETURN_IF_ERROR(Commit({.put = record}, {.drop = record.shard}));
    std::move(close).Cancel();
    Add(shard);
    return Describe(*shard);
  }

  // Drops a reserved shard. If that fails, the next change or the next start does it.
  void Abandon(ShardId id) {
    const std::lock_guard lock(catalog_mutex);
    Commit({.drop = id}, {.drop = id}).IgnoreError();
  }

  Store& store;
  const EngineOptions options;
  ThreadPool threads;
  AuditBudget audit_budget;

  std::mutex catalog_mutex;  // Held for the whole of a change, across its sync.
  ShardId next_shard = 1;
  std::optional<CatalogChange> unsettled;
  std::string membership;

  // Changing these takes both mutexes.
  mutable FairSharedMutex names_mutex;
  NameTable table;
  std::map<ShardId, std::shared_ptr<Shard>> by_id;
};

Engine::Engine(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(Store& store, EngineOptions options) {
  SIXHOP_ASSIGN_OR_RETURN(Catalog catalog, store.ReadCatalog());
  // The smallest load first, so that none waits for a large one.
  std::multimap<uint64_t, CollectionRecord> by_size;
  for (CollectionRecord& record : catalog.collections) {
    const ShardState state = store.Snapshot(record.shard)->ReadState().value_or(ShardState());
    by_size.emplace(state.row_count * record.config.dimension, std::move(record));
  }
  auto parts = std::make_unique<Parts>(store, std::move(options));
  parts->next_shard = catalog.next_shard;
  parts->table.aliases = std::move(catalog.aliases);
  parts->membership = std::move(catalog.membership);
  for (auto& [size, record] : by_size) {
    parts->Add(parts->Start(std::move(record), /*is_new=*/false));
  }
  for (const ShardId unfinished : catalog.reserved) parts->Abandon(unfinished);
  return std::unique_ptr<Engine>(new Engine(std::move(parts)));
}

Engine::~Engine() {
  for (const auto& [id, shard] : parts_->by_id) shard->Stop();
  parts_->threads.Stop();
}

absl::Status Engine::Close() {
  absl::Status status = parts_->Settle();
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
  const CollectionRecord record = {parts_->next_shard++, config};
  SIXHOP_RETURN_IF_ERROR(parts_->Commit({.put = record}, {.drop = record.shard}));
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
  const absl::Status filled = FillShard(reader, parts_->store, id, cancellation);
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
    uint64_t vectors = info.vector_count;
    if (info.state != CollectionState::kReady) {
      vectors = parts_->store.Snapshot(shard->id())->ReadState().value_or(ShardState()).row_count;
    }
    SIXHOP_RETURN_IF_ERROR(parts_->CheckRoom("the collection's change", vectors * added));
  }
  SIXHOP_RETURN_IF_ERROR(parts_->Commit({.put = after}, {.put = before}));
  shard->SetOptions(after.config.options);
  return parts_->Describe(*shard);
}

absl::Status Engine::Drop(std::string_view name) {
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_RETURN_IF_ERROR(parts_->Settle());
  std::unique_lock names_lock(parts_->names_mutex);
  SIXHOP_ASSIGN_OR_RETURN(const ShardId id, parts_->table.Remove(name));
  const std::shared_ptr<Shard> shard = std::move(parts_->by_id.extract(id).mapped());
  names_lock.unlock();
  shard->Close();
  const CatalogChange change = {.drop = id, .aliases = parts_->table.aliases};
  return parts_->Commit(change, change);
}

absl::Status Engine::UpdateAliases(std::span<const AliasChange> changes) {
  const std::lock_guard lock(parts_->catalog_mutex);
  NameTable& table = parts_->table;
  SIXHOP_ASSIGN_OR_RETURN(Aliases aliases, table.ChangedAliases(changes));
  SIXHOP_RETURN_IF_ERROR(parts_->Commit({.aliases = aliases}, {.aliases = table.aliases}));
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
      parts_->Commit({.membership = membership}, {.membership = parts_->membership}));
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

StoreUsage Engine::Usage() const { return parts_->store.Usage(); }

std::string_view Engine::SimdTarget() { return simd::BestKernels().target; }

}  // namespace sixhop
