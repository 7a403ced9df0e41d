#include "core/engine/verify.h"

#include <cstring>
#include <map>
#include <shared_mutex>

#include "absl/strings/str_cat.h"
#include "core/engine/graph_snapshot.h"
#include "core/engine/point_audit.h"
#include "core/engine/row_hash.h"
#include "core/engine/shard.h"

namespace sixhop {
namespace {

constexpr size_t kPointsPerCancellationCheck = 1'024;
constexpr size_t kPrefetchedPoints = 32;

// The points that share one fault.
struct Faulty {
  void Add(std::string_view id) {
    if (count++ == 0) first_id = id;
  }
  std::string Text() const {
    return absl::StrCat(count, " of the points, such as ", Quote(first_id));
  }

  uint64_t count = 0;
  std::string first_id;
};

// Compares stored points with the newest contents, locking for one at a time so that writers go on.
// What a write has changed since the store's snapshot is passed over.
class MemoryCheck {
 public:
  MemoryCheck(ShardMemory& memory, uint64_t position) : memory_(memory), position_(position) {}

  void Add(const StoredPoint& point) {
    const std::shared_lock lock(memory_.index_mutex);
    const Contents& contents = memory_.contents();
    if (count_++ % kPrefetchedPoints == 0) PrefetchAfter(point.id);
    const Slot slot = contents.ids.Find(point.id);
    if (slot == kNoSlot || contents.points.version(slot) != point.version ||
        contents.payload_hashes[slot] != PayloadHash(point.payload)) {
      if (contents.state.position == position_) differing_.Add(point.id);
      return;
    }
    const std::shared_ptr<const View> view = memory_.view();
    std::span<const float> vector;
    if (view->searchable->Test(slot)) vector = view->vectors.original(slot, buffer_);
    if (vector.size() != point.vector.size() ||
        (!vector.empty() &&
         std::memcmp(vector.data(), point.vector.data(), vector.size_bytes()) != 0)) {
      differing_.Add(point.id);
    }
    for (const std::string& field : contents.fields.Disagreeing(slot, point.payload)) {
      misindexed_[field].Add(point.id);
    }
  }

  void Report(std::vector<std::string>& problems) const {
    if (differing_.count > 0) {
      problems.push_back(absl::StrCat("memory differs from the disk for ", differing_.Text(),
                                      "; restart the server"));
    }
    for (const auto& [field, points] : misindexed_) {
      problems.push_back(absl::StrCat("the index of field ", Quote(field), " is wrong for ",
                                      points.Text(), "; restart the server"));
    }
  }

 private:
  // Points that follow each other by id lie far apart in memory.
  void PrefetchAfter(std::string_view id) const {
    const Contents& contents = memory_.contents();
    const std::shared_ptr<const View> view = memory_.view();
    const std::vector<Slot> slots = contents.ids.Ordered(*view->live, id, kPrefetchedPoints);
    for (const Slot slot : slots) {
      contents.points.Prefetch(slot);
      Prefetch(&contents.payload_hashes[slot]);
      contents.fields.Prefetch(slot);
    }
    for (const Slot slot : slots) {
      Prefetch(contents.points.id(slot).data());
      view->vectors.originals().Prefetch(slot);
    }
  }

  ShardMemory& memory_;
  const uint64_t position_;
  uint64_t count_ = 0;
  std::vector<float> buffer_;
  Faulty differing_;
  std::map<std::string, Faulty> misindexed_;
};

absl::Status CheckPoints(Shard& shard, const Cancellation& cancellation, Verification& result) {
  const std::shared_ptr<const ShardSnapshot> stored = shard.store().Snapshot(shard.id());
  SIXHOP_ASSIGN_OR_RETURN(const ShardState state, stored->ReadState());
  PointAudit audit(shard.initial_config());
  MemoryCheck memory(shard.memory(), state.position);
  const absl::Status status = stored->ScanPoints([&](const StoredPoint& point) {
    SIXHOP_RETURN_IF_ERROR(audit.Add(point));
    memory.Add(point);
    return ++result.point_count % kPointsPerCancellationCheck == 0 ? cancellation.Check()
                                                                   : absl::OkStatus();
  });
  memory.Report(result.problems);
  return status.ok() ? audit.Finish(state) : status;
}

// Locks for one field at a time.
void CheckFieldIndexes(Shard& shard, Verification& result) {
  for (const std::string& field : shard.Describe().indexed_fields) {
    ++result.field_index_count;
    const std::shared_lock lock(shard.memory().index_mutex);
    if (shard.memory().contents().fields.IsSound(field)) continue;
    result.problems.push_back(
        absl::StrCat("the index of field ", Quote(field), " is damaged; restart the server"));
  }
}

// Runs as the graph's owner.
absl::Status CheckGraph(const Collection& collection, Verification& result) {
  const std::shared_ptr<const View> view = collection.shard().memory().view();
  const Graph& graph = view->graph;
  Bitset linked = *view->searchable;
  for (const Slot slot : view->pending.slots()) linked.Reset(slot);
  result.linked_count = linked.Count();
  // Unlike the roles, it stays in the processor's cache.
  Bitset nodes(graph.size());
  for (Slot slot = 0; slot < graph.size(); ++slot) {
    if (graph.role(slot) == Graph::Role::kNode) nodes.Set(slot);
  }
  Faulty broken;
  linked.ForEach([&](Slot slot) {
    bool sound = graph.role(slot) != Graph::Role::kAbsent;
    const int layers = graph.role(slot) == Graph::Role::kNode ? graph.level(slot) + 1 : 0;
    for (int layer = 0; layer < layers; ++layer) {
      graph.links(slot, layer).ForEach([&](Link link) {
        sound = sound && nodes.Contains(link.target()) &&
                (layer == 0 || graph.level(link.target()) >= layer);
      });
    }
    if (!sound) broken.Add(view->points.id(slot));
  });
  if (broken.count > 0) {
    result.problems.push_back(
        absl::StrCat("the graph has wrong links for ", broken.Text(), "; rebuild the collection"));
  } else if (collection.shard().Describe().indexed) {
    // Until upkeep has caught up, some nodes may still wait for their repair.
    SIXHOP_ASSIGN_OR_RETURN(const uint64_t unreachable, collection.CountUnreachable());
    if (unreachable > 0) {
      result.problems.push_back(absl::StrCat("no path in the graph leads to ", unreachable,
                                             " of the points; rebuild the collection"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Verification> Verify(const Collection& collection,
                                    const Cancellation& cancellation) {
  Shard& shard = collection.shard();
  Verification result;
  const auto note_damage = [&](const absl::Status& status, const char* remedy) {
    if (!absl::IsDataLoss(status)) return status;
    result.problems.push_back(absl::StrCat(status.message(), "; ", remedy));
    return absl::OkStatus();
  };
  SIXHOP_RETURN_IF_ERROR(
      note_damage(shard.WaitReady(cancellation), "drop it, and restore it from a backup"));
  if (!result.problems.empty()) return result;

  absl::Status points;
  absl::Status graph;
  // An idle thread reads the stored graph meanwhile.
  shard.threads().ParallelFor(2, 1, [&](size_t i) {
    if (i == 0) {
      points = CheckPoints(shard, cancellation, result);
    } else {
      graph = ReadGraphSnapshot(shard.store(), shard.id(), shard.initial_config()).status();
    }
  });
  SIXHOP_RETURN_IF_ERROR(
      note_damage(points,
                  "the collection will not load after a restart, so export it now, or restore it "
                  "from a backup"));
  CheckFieldIndexes(shard, result);
  if (!absl::IsNotFound(graph)) {
    SIXHOP_RETURN_IF_ERROR(note_damage(Annotate(graph, "the stored graph"),
                                       "rebuild the collection, or a restart will"));
  }
  SIXHOP_RETURN_IF_ERROR(
      shard.BetweenSteps(cancellation, [&] { return CheckGraph(collection, result); }));
  SIXHOP_RETURN_IF_ERROR(shard.memory().CheckOpen());
  return result;
}

}  // namespace sixhop
