#include "core/engine/recovery.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/engine/row_hash.h"
#include "core/hnsw/sweep.h"

namespace sixhop {
namespace {

constexpr size_t kLoadedVectorsPerTask = 1'024;

// Puts each row in its node's slot, or else in a spare one. Codes are still to be made.
absl::Status LoadRows(const ShardContext& context, const ShardSnapshot& stored,
                      std::span<const uint64_t> versions, Contents& contents) {
  absl::flat_hash_map<uint64_t, Slot> slot_of(versions.size());
  std::vector<Slot> spare;
  for (Slot slot = versions.size(); slot-- > 0;) {
    if (versions[slot] == 0) {
      spare.push_back(slot);
    } else {
      slot_of.emplace(versions[slot], slot);
    }
  }
  const auto grow = [&](size_t size) {
    SIXHOP_RETURN_IF_ERROR(contents.vectors.Grow(size));
    return contents.Grow(size);
  };
  SIXHOP_RETURN_IF_ERROR(grow(versions.size()));
  return stored.ScanRows([&](std::string_view id, uint64_t version, std::span<const float> vector) {
    SIXHOP_RETURN_IF_ERROR(context.stopping.Check());
    if (id.size() > kMaxIdBytes ||
        (!vector.empty() && vector.size() != context.record.config.dimension)) {
      return absl::DataLossError("the row of id " + Quote(id) + " has the wrong size");
    }
    Slot slot = contents.points.size();
    if (const auto node = slot_of.extract(version); node && !vector.empty()) {
      slot = node.mapped();
    } else if (!spare.empty()) {
      slot = spare.back();
      spare.pop_back();
    } else {
      SIXHOP_RETURN_IF_ERROR(grow(slot + 1));
    }
    contents.points.Put(slot, id, version);
    if (!vector.empty()) contents.vectors.originals().Put(slot, vector);
    contents.Apply({.new_slot = slot, .has_vector = !vector.empty()});
    return absl::OkStatus();
  });
}

absl::Status LoadPayloadHashes(const ShardContext& context, const ShardSnapshot& stored,
                               Contents& contents) {
  const std::vector<Slot> ordered = contents.ids.Ordered(contents.live);
  std::span<const Slot> rest = ordered;
  return stored.ScanPayloads({}, [&](std::string_view id, std::string_view payload) {
    for (; !rest.empty() && contents.points.id(rest.front()) != id; rest = rest.subspan(1)) {
      PrefetchIds(contents.points, rest);
    }
    if (rest.empty()) return absl::DataLossError("the row of id " + Quote(id) + " is missing");
    contents.payload_hashes[rest.front()] = PayloadHash(payload);
    ++contents.payload_count;
    contents.payload_sizes.Add(payload);
    return context.stopping.Check();
  });
}

absl::Status CheckDigest(const Contents& contents) {
  uint64_t digest = 0;
  contents.live.ForEach([&](Slot slot) {
    digest += RowHash(contents.points.id(slot), contents.points.version(slot),
                      contents.payload_hashes[slot]);
  });
  const uint64_t count = contents.live.Count();
  if (count != contents.state.row_count) {
    return absl::DataLossError(
        absl::StrCat("read ", count, " rows, but ", contents.state.row_count, " were written"));
  }
  return digest == contents.state.digest
             ? absl::OkStatus()
             : absl::DataLossError("the rows that were read differ from those that were written");
}

// Sweeps the nodes and copies that have no row.
void SweepMissing(const ShardContext& context, const Contents& contents, Recovered& recovered) {
  Graph& graph = recovered.graph;
  Bitset missing(graph.size());
  for (Slot slot = 0; slot < graph.size(); ++slot) {
    if (graph.role(slot) == Graph::Role::kAbsent || contents.live.Test(slot)) continue;
    missing.Set(slot);
    // Without its vector a node cannot stay for the sake of its copies, so they become pending.
    while (graph.role(slot) == Graph::Role::kNode && graph.next_copy(slot) != kNoSlot) {
      graph.RemoveCopyAfter(slot);
    }
  }
  recovered.graph_changes = missing.Count();
  if (recovered.graph_changes == 0) return;
  Linker linker(graph, contents.vectors, context.record.config.options.ef_construction);
  recovered.repairs.unchecked_changes += recovered.graph_changes;
  Sweep(linker, missing, context.threads, recovered.repairs.to_relink);
}

}  // namespace

absl::StatusOr<Recovered> Recover(const ShardContext& context) {
  const auto& [shard, config] = context.record;
  absl::StatusOr<GraphSnapshot> snapshot = ReadGraphSnapshot(context.store, shard, config);
  if (!snapshot.ok()) {
    if (!absl::IsNotFound(snapshot.status())) {
      context.Report(Annotate(snapshot.status(), "building the graph again"));
    }
    snapshot = {context.memory.view()->vectors.shared_codebook(), Graph(config.options.m)};
  }

  const std::shared_ptr<const ShardSnapshot> stored = context.store.Snapshot(shard);
  SIXHOP_ASSIGN_OR_RETURN(VectorTable vectors,
                          VectorTable::Create(snapshot->codebook, context.memory.view()->options,
                                              context.engine_options.spill_folder));
  auto contents = std::make_unique<Contents>(std::move(vectors));
  SIXHOP_ASSIGN_OR_RETURN(contents->state, stored->ReadState());
  SIXHOP_RETURN_IF_ERROR(LoadRows(context, *stored, snapshot->versions, *contents));
  absl::Status status;
  // Idle threads make the codes while this one reads the payloads.
  context.threads.ParallelFor(
      contents->points.size(), kLoadedVectorsPerTask,
      [&](size_t slot) {
        thread_local std::vector<float> buffer;
        if (!contents->searchable.Test(slot)) return;
        contents->vectors.Encode(slot, contents->vectors.original(slot, buffer));
      },
      [&] {
        status = LoadPayloadHashes(context, *stored, *contents);
        if (status.ok()) status = CheckDigest(*contents);
      });
  SIXHOP_RETURN_IF_ERROR(status);
  SIXHOP_RETURN_IF_ERROR(contents->vectors.status());

  Recovered recovered = {snapshot->graph, std::move(snapshot->repairs)};
  SweepMissing(context, *contents, recovered);
  std::vector<Slot> pending;
  for (Slot slot = 0; slot < contents->points.size(); ++slot) {
    if (!contents->live.Test(slot)) contents->free_slots.push_back(slot);
    if (contents->searchable.Test(slot) && recovered.graph.role(slot) == Graph::Role::kAbsent) {
      pending.push_back(slot);
    }
  }
  const std::lock_guard lock(context.memory.write_mutex);
  context.memory.Replace(std::move(contents), recovered.graph, pending);
  return recovered;
}

}  // namespace sixhop
