#include "core/engine/reshape.h"

#include <malloc.h>

#include "core/vectors/centre.h"

namespace sixhop {
namespace {

constexpr size_t kVectorsPerTask = 512;

absl::Status CheckSettled(ShardMemory& memory) {
  return memory.unsettled ? absl::AbortedError("a failed write is unsettled") : absl::OkStatus();
}

// Replaces the vectors' table. While `view` is held, none of its slots is reused.
absl::Status Recode(const ShardContext& context, const Graph& graph, const View& view,
                    const std::shared_ptr<const Codebook>& codebook) {
  ShardMemory& memory = context.memory;
  const bool shares_originals = view.vectors.originals().memory() == view.options.memory;
  SIXHOP_ASSIGN_OR_RETURN(
      VectorTable vectors,
      shares_originals
          ? VectorTable(codebook, view.vectors.originals(), view.options.lsh)
          : VectorTable::Create(codebook, view.options, context.engine_options.spill_folder));
  const auto fill = [&](const VectorTable& from, const Bitset& slots) {
    if (shares_originals) vectors.TakeOriginals(from);
    SIXHOP_RETURN_IF_ERROR(vectors.Grow(from.size()));
    context.threads.ParallelFor(slots.size(), kVectorsPerTask, [&](size_t slot) {
      thread_local std::vector<float> buffer;
      if (!slots.Test(slot)) return;
      const std::span<const float> vector = from.original(slot, buffer);
      shares_originals ? vectors.Encode(slot, vector) : vectors.Put(slot, vector);
    });
    return from.status();
  };
  Bitset coded = SlotsInUse(*view.searchable, graph);
  SIXHOP_RETURN_IF_ERROR(fill(view.vectors, coded));

  const std::lock_guard write_lock(memory.write_mutex);
  SIXHOP_RETURN_IF_ERROR(CheckSettled(memory));
  Contents& contents = memory.contents();
  Bitset added = contents.searchable;
  coded.Resize(added.size());
  added.Subtract(coded);
  SIXHOP_RETURN_IF_ERROR(fill(contents.vectors, added));
  contents.vectors = vectors;
  memory.Publish({}, {});
  return absl::OkStatus();
}

}  // namespace

Bitset SlotsInUse(const Bitset& live, const Graph& graph) {
  Bitset slots = live;
  for (Slot slot = 0; slot < graph.size(); ++slot) {
    if (graph.role(slot) != Graph::Role::kAbsent) slots.Set(slot);
  }
  return slots;
}

absl::StatusOr<bool> Recentre(const ShardContext& context, const Graph& graph) {
  const std::shared_ptr<const View> view = context.memory.view();
  std::optional<std::vector<float>> centre =
      FindBetterCentre(view->vectors, view->searchable->Members());
  if (!centre) return false;
  context.Announce(UpkeepStep::kRecentre);
  const Metric metric = view->vectors.codebook().metric();
  SIXHOP_RETURN_IF_ERROR(
      Recode(context, graph, *view, std::make_shared<Codebook>(metric, *std::move(centre))));
  return true;
}

absl::Status Convert(const ShardContext& context, const Graph& graph) {
  context.Announce(UpkeepStep::kConvert);
  const std::shared_ptr<const View> view = context.memory.view();
  return Recode(context, graph, *view, view->vectors.shared_codebook());
}

absl::StatusOr<Bitset> Compact(const ShardContext& context, Graph& graph) {
  ShardMemory& memory = context.memory;
  context.Announce(UpkeepStep::kCompact);
  std::unique_lock write_lock(memory.write_mutex);
  SIXHOP_RETURN_IF_ERROR(CheckSettled(memory));
  const Contents& contents = memory.contents();
  const std::vector<Slot> old_slots = SlotsInUse(contents.live, graph).Members();
  std::vector<Slot> new_slots(contents.live.size(), kNoSlot);
  std::vector<Slot> pending;
  Bitset dead(old_slots.size());
  for (Slot slot = 0; slot < old_slots.size(); ++slot) {
    const Slot old_slot = old_slots[slot];
    new_slots[old_slot] = slot;
    if (!contents.live.Test(old_slot)) dead.Set(slot);
    if (contents.searchable.Test(old_slot) && graph.role(old_slot) == Graph::Role::kAbsent) {
      pending.push_back(slot);
    }
  }
  // Without room for a second copy of the originals, they go by way of a file. Upkeep converts
  // them back once the old ones are free.
  CollectionOptions options = memory.view()->options;
  const size_t dimension = contents.vectors.codebook().dimension();
  const SpareMemory::Claim claim =
      context.spare_memory.TryClaim(old_slots.size() * dimension * sizeof(float));
  if (claim == nullptr) options.memory = Memory::kCompact;
  SIXHOP_ASSIGN_OR_RETURN(VectorTable table,
                          VectorTable::Create(contents.vectors.shared_codebook(), options,
                                              context.engine_options.spill_folder));
  SIXHOP_ASSIGN_OR_RETURN(std::unique_ptr<Contents> renumbered,
                          contents.Renumbered(old_slots, new_slots, std::move(table)));
  SIXHOP_ASSIGN_OR_RETURN(graph, graph.Renumbered(old_slots, new_slots));
  memory.Replace(std::move(renumbered), graph, pending);
  write_lock.unlock();
  // The old indexes were many small blocks, which the allocator would otherwise keep.
  malloc_trim(0);
  return dead;
}

}  // namespace sixhop
