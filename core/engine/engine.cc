#include "core/engine/engine.h"

#include <algorithm>
#include <map>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "core/engine/backup.h"
#include "core/engine/shard.h"
#include "core/lsh/edge_sketches.h"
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
    if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
    if (const auto alias = aliases.find(name); alias != aliases.end())
      return by_id.at(alias->second);
    SIXHOP_RETURN_IF_ERROR(ValidateName("collection", name));
    return absl::NotFoundError("collection " + Quote(name) + " does not exist");
  }

  // Holds no lock while the shard may make it wait.
  CollectionInfo Describe(Shard& shard) const {
    CollectionInfo info = shard.Describe();
    const std::shared_lock lock(names_mutex);
    for (const auto& [alias, id] : aliases) {
      if (id == shard.id()) info.aliases.push_back(alias);
    }
    return info;
  }

  // Requires one of the two mutexes.
  absl::Status CheckUnused(std::string_view name) const {
    if (!Find(name).ok()) return absl::OkStatus();
    const std::string kind = aliases.contains(name) ? "alias " : "collection ";
    return absl::AlreadyExistsError(kind + Quote(name) + " exists; use another name");
  }

  std::shared_ptr<Shard> Start(CollectionRecord record, bool is_new) {
    auto shard = std::make_shared<Shard>(store, threads, audit_budget, options, std::move(record));
    shard->Start(is_new);
    return shard;
  }

  void Add(const std::shared_ptr<Shard>& shard) {
    const std::lock_guard lock(names_mutex);
    by_name[shard->initial_config().name] = by_id[shard->id()] = shard;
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
    SIXHOP_RETURN_IF_ERROR(CheckUnused(name));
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
    SIXHOP_RETURN_IF_ERROR(CheckUnused(record.config.name));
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

  // Changing these takes both mutexes.
  mutable FairSharedMutex names_mutex;
  std::map<std::string, std::shared_ptr<Shard>, std::less<>> by_name;
  std::map<ShardId, std::shared_ptr<Shard>> by_id;
  Aliases aliases;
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
  parts->aliases = std::move(catalog.aliases);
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
  for (const auto& [name, shard] : parts_->by_name) {
    status.Update(Annotate(shard->SaveGraph(), "collection " + Quote(name)));
  }
  return status;
}

absl::StatusOr<CollectionInfo> Engine::Create(const CollectionConfig& config) {
  SIXHOP_RETURN_IF_ERROR(ValidateConfig(config));
  const std::lock_guard lock(parts_->catalog_mutex);
  SIXHOP_RETURN_IF_ERROR(parts_->CheckUnused(config.name));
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
  SIXHOP_ASSIGN_OR_RETURN(const std::shared_ptr<Shard> shard, parts_->Find(name));
  if (const std::string& own = shard->initial_config().name; own != name) {
    return absl::InvalidArgumentError("name " + Quote(name) + " is an alias; drop its collection " +
                                      Quote(own) + ", or remove the alias");
  }
  {
    const std::lock_guard names_lock(parts_->names_mutex);
    parts_->by_name.erase(shard->initial_config().name);
    parts_->by_id.erase(shard->id());
    std::erase_if(parts_->aliases, [&](const auto& alias) { return alias.second == shard->id(); });
  }
  shard->Close();
  const CatalogChange change = {.drop = shard->id(), .aliases = parts_->aliases};
  return parts_->Commit(change, change);
}

absl::Status Engine::UpdateAliases(std::span<const AliasChange> changes) {
  const std::lock_guard lock(parts_->catalog_mutex);
  Aliases aliases = parts_->aliases;
  const auto apply = [&](const AliasChange& change) -> absl::Status {
    SIXHOP_RETURN_IF_ERROR(ValidateName("alias", change.alias));
    if (change.collection.empty()) {
      if (aliases.erase(change.alias) > 0) return absl::OkStatus();
      return absl::NotFoundError("alias " + Quote(change.alias) + " does not exist");
    }
    if (parts_->by_name.contains(change.alias)) {
      return absl::AlreadyExistsError("alias " + Quote(change.alias) +
                                      " is a collection's name; use another");
    }
    if (const auto alias = aliases.find(change.collection); alias != aliases.end()) {
      aliases[change.alias] = alias->second;
      return absl::OkStatus();
    }
    const auto found = parts_->by_name.find(change.collection);
    if (found == parts_->by_name.end()) {
      return absl::NotFoundError("collection " + Quote(change.collection) + " does not exist");
    }
    aliases[change.alias] = found->second->id();
    return absl::OkStatus();
  };
  for (size_t row = 0; row < changes.size(); ++row) {
    SIXHOP_RETURN_IF_ERROR(Annotate(apply(changes[row]), "changes, row " + std::to_string(row)));
  }
  SIXHOP_RETURN_IF_ERROR(parts_->Commit({.aliases = aliases}, {.aliases = parts_->aliases}));
  const std::lock_guard names_lock(parts_->names_mutex);
  parts_->aliases = std::move(aliases);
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
  for (auto it = parts_->by_name.upper_bound(after);
       it != parts_->by_name.end() && shards.size() < limit; ++it) {
    shards.push_back(it->second);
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
