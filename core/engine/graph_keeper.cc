#include "core/engine/graph_keeper.h"

#include <algorithm>
#include <random>

#include "core/engine/reshape.h"
#include "core/hnsw/reach.h"
#include "core/hnsw/sweep.h"
#include "core/search/prefilter.h"
#include "core/vectors/longest.h"

namespace sixhop {
namespace {

// Fewer than this are not worth waking a second thread for.
constexpr size_t kNodesPerTask = 16;
// Remote nodes are looked for after this share of the collection has changed.
constexpr double kRemoteCheckShare = 0.1;
// The cores wait for each other at the end of each step of a bulk build, so its steps are longer.
constexpr std::chrono::milliseconds kBulkStepTime{250};

std::span<const Slot> OneStepOf(std::span<const Slot> slots) {
  return slots.first(std::min(slots.size(), GraphKeeper::kNodesPerStep));
}

// Data often arrives cluster by cluster. Linked in that order, a cluster would only ever meet the
// few that lie nearest to it, so each step takes its slots from all over the queue.
std::vector<Slot> SpreadOver(std::span<const Slot> slots) {
  std::vector<Slot> spread(OneStepOf(slots).size());
  for (size_t i = 0; i < spread.size(); ++i) spread[i] = slots[i * slots.size() / spread.size()];
  return spread;
}

bool WantsSketches(const View& view, const Graph& graph) {
  return view.options.lsh && graph.entry() != kNoSlot;
}

size_t BulkBytes(const View& view) {
  return BulkBuild::MemoryBytes(view.vector_count, view.vectors.codebook());
}

}  // namespace

void GraphKeeper::Adopt(Recovered recovered) {
  graph_ = recovered.graph;
  repairs_ = std::move(recovered.repairs);
  changes_ = recovered.graph_changes;
  if (RenewStarts(*context_.memory.view())) Publish();
}

void GraphKeeper::Publish(std::span<const Slot> linked) {
  context_.memory.PublishGraph(graph_, sketches_, linked);
}

template <class Work>
void GraphKeeper::WithLinker(Graph& graph, const View& view, Work work) {
  Linker linker(graph, view.vectors, view.options.ef_construction);
  if (sketches_ && !sketches_->Fit(view.vectors)) sketches_.reset();
  const bool sketched = sketches_ && &graph == &graph_;
  if (sketched) linker.TrackChanges();
  work(linker);
  if (sketched) {
    Resketch(*sketches_, graph_, view.vectors, linker.changed().Members(), context_.threads);
  }
  distance_count_ += linker.distance_count();
}

void GraphKeeper::CountChanges(uint64_t count) {
  changes_ += count;
  repairs_.unchecked_changes += count;
}

absl::Status GraphKeeper::Insert(Graph& graph, const View& view, std::span<const Slot> slots) {
  if (!slots.empty()) SIXHOP_RETURN_IF_ERROR(graph.Grow(std::ranges::max(slots) + 1));
  if (sketches_) SIXHOP_RETURN_IF_ERROR(sketches_->Grow(graph_.size()));
  WithLinker(graph, view, [&](Linker& linker) {
    context_.threads.ParallelFor(slots.size(), kNodesPerTask, [&](size_t i) {
      if (view.searchable->Test(slots[i])) linker.Insert(slots[i]);
    });
  });
  CountChanges(slots.size());
  return absl::OkStatus();
}

absl::Status GraphKeeper::LinkPending(const View& view) {
  context_.Announce(UpkeepStep::kLink);
  const std::vector<Slot> slots = SpreadOver(view.pending.slots());
  SIXHOP_RETURN_IF_ERROR(Insert(graph_, view, slots));
  if (rebuild_) rebuild_->slots.insert(rebuild_->slots.end(), slots.begin(), slots.end());
  inserted_ += slots.size();
  Publish(slots);
  return absl::OkStatus();
}

size_t GraphKeeper::CollectDead() {
  for (const Slot slot : context_.memory.TakeUnseen()) {
    if (slot >= dead_.size()) dead_.Resize(size_t{2} * slot + 1);
    dead_.Set(slot);
    ++dead_count_;
  }
  return dead_count_;
}

void GraphKeeper::SweepDead(const View& view) {
  context_.Announce(UpkeepStep::kSweep);
  size_t in_graph = 0;
  dead_.ForEach([&](Slot slot) {
    in_graph += static_cast<size_t>(graph_.role(slot) != Graph::Role::kAbsent);
  });
  if (in_graph > kept_dead_) {
    WithLinker(graph_, view,
               [&](Linker& linker) { Sweep(linker, dead_, context_.threads, repairs_.to_relink); });
    CountChanges(in_graph - kept_dead_);
  }
  Bitset swept(dead_.size());
  dead_.ForEach([&](Slot slot) {
    if (graph_.role(slot) == Graph::Role::kAbsent) swept.Set(slot);
  });
  dead_.Subtract(swept);
  dead_count_ = 0;
  kept_dead_ = dead_.Count();
  context_.memory.PublishSweep(graph_, sketches_, swept);
}

void GraphKeeper::RepairSome(const View& view) {
  context_.Announce(UpkeepStep::kMend);
  const bool relink = !repairs_.to_relink.empty();
  std::vector<Slot>& queue = relink ? repairs_.to_relink : repairs_.to_find;
  const size_t rest = queue.size() - OneStepOf(queue).size();
  WithLinker(graph_, view, [&](Linker& linker) {
    context_.threads.ParallelFor(queue.size() - rest, kNodesPerTask, [&](size_t i) {
      const Slot node = queue[rest + i];
      if (graph_.role(node) != Graph::Role::kNode) return;
      relink ? linker.Relink(node) : linker.AnchorIfLost(node);
    });
  });
  changes_ += queue.size() - rest;
  queue.resize(rest);
}

void GraphKeeper::Mend(const View& view) {
  context_.Announce(UpkeepStep::kMend);
  WithLinker(graph_, view, ConnectUnreachable);
  if (RenewStarts(view)) Publish();
  if (repairs_.unchecked_changes < kRemoteCheckShare * view.vector_count) return;
  repairs_.unchecked_changes = 0;
  repairs_.to_find = FindRemote(graph_);
}

bool GraphKeeper::RenewStarts(const View& view) {
  if (view.vectors.codebook().metric() != Metric::kDot) return false;
  std::vector<Slot> nodes = view.searchable->Members();
  std::erase_if(nodes, [&](Slot slot) { return graph_.role(slot) != Graph::Role::kNode; });
  graph_.set_starts(FindLongest(view.vectors, std::move(nodes)));
  return true;
}

bool GraphKeeper::SketchesAreStale(const View& view) const {
  if (!WantsSketches(view, graph_)) return view.edge_sketches.has_value();
  return !sketches_ || !sketches_->Fit(view.vectors);
}

absl::Status GraphKeeper::RenewSketches(const View& view) {
  context_.Announce(UpkeepStep::kSketch);
  sketches_.reset();
  Publish();
  if (!WantsSketches(view, graph_)) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(sketches_, SketchGraph(graph_, view.vectors, context_.threads));
  Publish();
  return absl::OkStatus();
}

bool GraphKeeper::CanBuildInBulk(const View& view) const {
  return view.vector_count >= context_.engine_options.min_bulk_vectors &&
         context_.spare_memory.Has(BulkBytes(view));
}

void GraphKeeper::BeginRebuild(const View& view, bool with_pending) {
  std::vector<Slot> slots = view.searchable->Members();
  std::erase_if(
      slots, [&](Slot slot) { return !with_pending && graph_.role(slot) == Graph::Role::kAbsent; });
  rebuild_ = {Graph(view.options.m), with_pending};
  if (!slots.empty() && CanBuildInBulk(view)) {
    rebuild_->bulk_memory = context_.spare_memory.TryClaim(BulkBytes(view));
  }
  if (rebuild_->bulk_memory != nullptr) {
    rebuild_->bulk = std::make_unique<BulkBuild>(std::move(slots), view.vectors.codebook());
  } else {
    InsertLater(std::move(slots));
  }
}

void GraphKeeper::InsertLater(std::vector<Slot> slots) {
  std::ranges::shuffle(slots, std::minstd_rand());
  rebuild_->slots.insert(rebuild_->slots.end(), slots.begin(), slots.end());
}

absl::Status GraphKeeper::BuildSomeInBulk(const View& view) {
  absl::Status status;
  WithLinker(rebuild_->graph, view, [&](Linker& linker) {
    status = rebuild_->bulk->Step(linker, context_.threads, Clock::now() + kBulkStepTime);
  });
  if (rebuild_->bulk->done()) {
    InsertLater(rebuild_->bulk->LeftOver(rebuild_->graph));
    rebuild_->bulk.reset();
    rebuild_->bulk_memory.reset();
  }
  return status;
}

absl::Status GraphKeeper::RebuildSome(const View& view) {
  context_.Announce(UpkeepStep::kRebuild);
  if (rebuild_->bulk != nullptr) return BuildSomeInBulk(view);
  const std::span<const Slot> slots =
      OneStepOf(std::span(rebuild_->slots).subspan(rebuild_->linked));
  SIXHOP_RETURN_IF_ERROR(Insert(rebuild_->graph, view, slots));
  rebuild_->linked += slots.size();
  if (rebuild_->linked < rebuild_->slots.size()) return absl::OkStatus();

  graph_ = rebuild_->graph;
  rebuild_.reset();
  repairs_.to_relink.clear();
  repairs_.to_find.clear();
  sketches_.reset();
  inserted_ = 0;
  CountChanges(graph_.size() + 1);
  dead_count_ += std::exchange(kept_dead_, 0);
  RenewStarts(view);
  context_.memory.PublishRebuild(graph_);
  return absl::OkStatus();
}

absl::Status GraphKeeper::Compact() {
  SIXHOP_ASSIGN_OR_RETURN(dead_, sixhop::Compact(context_, graph_));
  dead_count_ = dead_.Count();
  kept_dead_ = 0;
  sketches_.reset();
  return absl::OkStatus();
}

}  // namespace sixhop
