#include "core/engine/shard_memory.h"

#include <algorithm>

namespace sixhop {

absl::StatusOr<std::vector<std::string>> Reading::Payloads(std::span<const Slot> slots,
                                                           Reuse reuse) const {
  if (stored == nullptr) return std::vector<std::string>(slots.size());
  std::vector<std::string_view> ids;
  ids.reserve(slots.size());
  for (const Slot slot : slots) ids.push_back(view->points.id(slot));
  return stored->ReadPayloads(ids, reuse);
}

absl::Status Reading::PassOver(std::span<const Slot> slots, PayloadVisitor visit) const {
  const PointTable& points = view->points;
  const auto take = [&](std::string_view payload) {
    const Slot slot = slots.front();
    slots = slots.subspan(1);
    PrefetchIds(points, slots);
    return visit(slot, payload);
  };
  if (stored != nullptr && !slots.empty()) {
    SIXHOP_RETURN_IF_ERROR(
        stored->ScanPayloads({points.id(slots.front()), points.id(slots.back())},
                             [&](std::string_view id, std::string_view payload) {
                               while (!slots.empty()) {
                                 const int order = points.id(slots.front()).compare(id);
                                 if (order >= 0)
                                   return order == 0 ? take(payload) : absl::OkStatus();
                                 SIXHOP_RETURN_IF_ERROR(take({}));
                               }
                               return absl::OkStatus();
                             }));
  }
  while (!slots.empty()) SIXHOP_RETURN_IF_ERROR(take({}));
  return absl::OkStatus();
}

ShardMemory::ShardMemory(Store& store, ShardId shard, const CollectionConfig& config)
    : store_(store),
      shard_(shard),
      dropped_(absl::NotFoundError("collection " + Quote(config.name) + " was dropped")),
      contents_(std::make_unique<Contents>(VectorTable(
          std::make_shared<Codebook>(config.metric, std::vector<float>(config.dimension))))) {
  view_ = std::make_shared<View>(
      View{contents_->Freeze(), Graph(config.options.m), {}, config.options, reclaimer_.Advance()});
}

// The old view may own the last handle on large arrays, so it is dropped outside the lock.
template <class Edit>
void ShardMemory::Update(Edit edit) {
  std::shared_ptr<const View> old;
  const std::lock_guard lock(view_mutex_);
  auto next = std::make_shared<View>(*view_);
  edit(*next);
  old = std::exchange(view_, std::move(next));
}

std::shared_ptr<const View> ShardMemory::view() {
  const std::lock_guard lock(view_mutex_);
  return view_;
}

absl::StatusOr<Reading> ShardMemory::Read(bool with_payloads) {
  const std::lock_guard lock(view_mutex_);
  if (closed_) return dropped_;
  if (!with_payloads || view_->payload_count == 0) return Reading{view_};
  return Reading{view_, before_commit_ != nullptr ? before_commit_ : store_.Snapshot(shard_)};
}

void ShardMemory::Close() {
  const std::lock_guard lock(view_mutex_);
  closed_ = true;
}

absl::Status ShardMemory::CheckOpen() { return Read(/*with_payloads=*/false).status(); }

void ShardMemory::BeginCommit() {
  std::shared_ptr<const ShardSnapshot> snapshot = store_.Snapshot(shard_);
  const std::lock_guard lock(view_mutex_);
  before_commit_.swap(snapshot);
}

void ShardMemory::AbortCommit() {
  std::shared_ptr<const ShardSnapshot> snapshot;
  const std::lock_guard lock(view_mutex_);
  before_commit_.swap(snapshot);
}

void ShardMemory::Publish(std::span<const Slot> added_vectors, std::vector<Slot> died) {
  PointSet points = contents_->Freeze();
  std::shared_ptr<const ShardSnapshot> snapshot;
  Update([&](View& view) {
    static_cast<PointSet&>(view) = std::move(points);
    view.pending.Append(added_vectors);
    if (!died.empty()) view.epoch = reclaimer_.Advance(std::move(died));
    before_commit_.swap(snapshot);
  });
}

std::vector<Slot> ShardMemory::TakeFree() {
  const std::lock_guard lock(view_mutex_);
  return reclaimer_.TakeFree();
}

void ShardMemory::PublishGraph(const Graph& graph, const std::optional<EdgeSketches>& sketches,
                               std::span<const Slot> linked) {
  Update([&](View& view) {
    view.graph = graph;
    view.edge_sketches = sketches;
    view.pending.Remove(linked);
  });
}

void ShardMemory::PublishSweep(const Graph& graph, const std::optional<EdgeSketches>& sketches,
                               const Bitset& swept) {
  std::vector<Slot> slots = swept.Members();
  Update([&](View& view) {
    view.graph = graph;
    view.edge_sketches = sketches;
    view.pending.KeepIf([&](Slot slot) { return !swept.Contains(slot); });
    view.epoch = reclaimer_.Advance({}, std::move(slots));
  });
}

void ShardMemory::PublishRebuild(const Graph& graph) {
  Update([&](View& view) {
    view.graph = graph;
    view.edge_sketches.reset();
    ++view.graph_generation;
    view.pending.KeepIf([&](Slot slot) {
      return view.searchable->Contains(slot) && graph.role(slot) == Graph::Role::kAbsent;
    });
  });
}

std::vector<Slot> ShardMemory::TakeUnseen() {
  const std::lock_guard lock(view_mutex_);
  return reclaimer_.TakeUnseen();
}

bool ShardMemory::readers_hold_slots() {
  const std::lock_guard lock(view_mutex_);
  return reclaimer_.waiting();
}

void ShardMemory::Replace(std::unique_ptr<Contents> contents, const Graph& graph,
                          std::span<const Slot> pending) {
  const std::shared_ptr<const View> outlives_lock = view();
  PointSet points = contents->Freeze();
  const std::lock_guard lock(index_mutex);
  contents_.swap(contents);
  Update([&](View& view) {
    reclaimer_ = {};
    view = {std::move(points),    graph, {}, view.options, reclaimer_.Advance(), {},
            view.graph_generation};
    view.pending.Append(pending);
  });
}

void ShardMemory::PublishOptions(const CollectionOptions& options) {
  Update([&](View& view) {
    view.graph_generation += static_cast<uint64_t>(view.options.lsh != options.lsh);
    view.options = options;
  });
}

}  // namespace sixhop
