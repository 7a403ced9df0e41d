#include "core/engine/reshape.h"

#include <malloc.h>

#include "core/vectors/centre.h"

namespace sixhop {
namespace {

constexpr size_t kVectorsPerTask = 512;

absl::Status CheckSettled(ShardMemory& memory) {
  return memory.unsettled ? absl::AbortedError("a failed write is unsettled") : absl::OkStatus();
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
  ShardMemory& memory = context.memory;
  // While it is held, none of its slots is reused.
  const std::shared_ptr<const View> view = memory.view();
  std::optional<std::vector<float>> centre =
      FindBetterCentre(view->vectors, view->searchable->Members());
  if (!centre) return false;
  context.Announce(UpkeepStep::kRecentre);
  VectorTable vectors = view->vectors.WithCodebook(
      std::make_shared<Codebook>(view->vectors.codebook().metric(), *std::move(centre)));
  SIXHOP_RETURN_IF_ERROR(vectors.Grow(view->live->size()));
  const auto encode = [&](const Bitset& slots) {
    context.threads.ParallelFor(slots.size(), kVectorsPerTask, [&](size_t slot) {
      if (slots.Test(slot)) vectors.Encode(slot);
    });
  };
  Bitset coded = SlotsInUse(*view->searchable, graph);
  encode(coded);

  const std::lock_guard write_lock(memory.write_mutex);
  SIXHOP_RETURN_IF_ERROR(CheckSettled(memory));
  Contents& contents = memory.contents();
  SIXHOP_RETURN_IF_ERROR(vectors.TakeOriginals(contents.vectors));
  Bitset added = contents.searchable;
  coded.Resize(added.size());
  added.Subtract(coded);
  encode(added);
  contents.vectors = vectors;
  memory.Publish({}, {});
  return true;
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
  SIXHOP_ASSIGN_OR_RETURN(std::unique_ptr<Contents> renumbered,
                          contents.Renumbered(old_slots, new_slots));
  SIXHOP_ASSIGN_OR_RETURN(graph, graph.Renumbered(old_slots, new_slots));
  memory.Replace(std::move(renumbered), graph, pending);
  write_lock.unlock();
  // The old indexes were many small blocks, which the allocator would otherwise keep.
  malloc_trim(0);
  return dead;
}

}  // namespace sixhop
