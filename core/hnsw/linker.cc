#include "core/hnsw/linker.h"

#include <algorithm>
#include <vector>

#include "core/hnsw/walker.h"

namespace sixhop {
namespace {

constexpr float kDescentMargin = 0.1F;
// The upper layers get this much smaller a pool than the layers that are linked.
constexpr uint32_t kEfPerDescentEf = 6;
// A node that so small a search finds is not lost.
constexpr uint32_t kLostEf = 16;
constexpr size_t kMaxExitCandidates = 48;

struct Scratch {
  Scorer scorer;
  Walker walker;
  Pruner pruner;
  std::array<std::vector<Candidate>, Graph::kMaxLevel + 1> found;  // By layer, nearest first.
  std::array<std::vector<Link>, Graph::kMaxLevel + 1> chosen;
  bool found_self = false;  // In the base layer.
  std::vector<Candidate> candidates;
  std::vector<Link> links;
  std::vector<Slot> above;  // The nodes met in the layer above.
  std::vector<float> scores;

  uint64_t distance_count() const {
    return scorer.counts().code + scorer.counts().exact + pruner.distance_count();
  }

  // In a large cluster a search finds nothing else, but the sparser layer above has met others.
  void AddExits(std::vector<Candidate>& nearest, Slot self) {
    if (nearest.empty() || !walker.pool().full()) return;
    const size_t count = nearest.size();
    const float beyond = nearest.back().score;
    scores.resize(above.size());
    scorer.Score(above, scores.data());
    for (size_t i = 0; i < above.size(); ++i) {
      if (scores[i] > beyond && above[i] != self) nearest.push_back({scores[i], {above[i], false}});
    }
    const auto exits = std::span(nearest).subspan(count);
    const size_t kept = std::min(exits.size(), kMaxExitCandidates);
    std::ranges::partial_sort(exits, exits.begin() + kept, {}, &Candidate::score);
    nearest.resize(count + kept);
  }

  void ReadLinks(LinkList list) {
    links.clear();
    list.ForEach([&](Link link) { links.push_back(link); });
  }
};

}  // namespace

// This thread's scratch space for the length of one call, whose distances it adds to the count.
class Linker::Work {
 public:
  explicit Work(Linker& linker) : linker_(linker), before_(scratch_.distance_count()) {}
  ~Work() { linker_.AddDistances(scratch_.distance_count() - before_); }

  Scratch* operator->() const { return &scratch_; }

 private:
  static Scratch& ThreadScratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  Scratch& scratch_ = ThreadScratch();
  Linker& linker_;
  uint64_t before_;
};

Slot Linker::Entry() {
  const std::lock_guard lock(entry_mutex_);
  return graph_.entry();
}

void Linker::NoteChange(Slot slot) {
  if (slot >= changed_.size()) return;
  std::atomic_ref(changed_.words()[slot / 64])
      .fetch_or(uint64_t{1} << (slot % 64), std::memory_order_relaxed);
}

void Linker::Insert(Slot slot, uint32_t ef) {
  std::unique_lock entry_lock(entry_mutex_);
  const Slot entry = graph_.entry();
  if (entry == kNoSlot) {
    graph_.AddNode(slot);
    return graph_.set_entry(slot);
  }
  entry_lock.unlock();
  Work work(*this);
  const int top_layer = std::min(graph_.level(slot), graph_.level(entry));
  FindNeighbours(work, slot, entry, top_layer, ef);

  for (const Candidate& candidate : work->found[0]) {
    const Slot node = candidate.link.target();
    if (candidate.score > 2 * work->scorer.Error(0, node)) break;
    if (!work->scorer.IsCopy(node)) continue;
    const std::lock_guard lock(list_locks_[node % kListLocks]);
    return graph_.AddCopy(node, slot);
  }

  graph_.AddNode(slot);
  Connect(work, slot, top_layer);
  entry_lock.lock();
  if (graph_.level(slot) > graph_.level(graph_.entry())) graph_.set_entry(slot);
}

void Linker::Relink(Slot node) {
  Work work(*this);
  const Slot entry = Entry();
  const int top_layer = std::min(graph_.level(node), graph_.level(entry));
  FindNeighbours(work, node, entry, top_layer, ef_construction_);
  Connect(work, node, top_layer);
}

void Linker::FindNeighbours(Work& work, Slot slot, Slot entry, int top_layer, uint32_t ef) {
  const Effort effort = {.k = std::min(ef, graph_.m() / 2), .ef = ef, .capacity = ef};
  work->scorer.AimAtStored(vectors_, slot);
  do {
    work->walker.Start(graph_, entry, graph_.size(), work->scorer);
    work->walker.DescendTo(top_layer, ef / kEfPerDescentEf, kDescentMargin);
    for (int layer = top_layer; layer >= 0; --layer) {
      const std::span<const Slot> above = work->walker.met();
      work->above.assign(above.begin(), above.end());
      work->walker.Walk(layer, effort);
      const Pool& pool = work->walker.pool();
      std::vector<Candidate>& found = work->found[layer];
      found.clear();
      for (size_t i = 0; i < pool.size(); ++i) {
        if (pool.slot(i) != slot) found.push_back({pool.score(i), {pool.slot(i), false}});
      }
      work->found_self = found.size() < pool.size();
      work->AddExits(found, slot);
    }
  } while (work->walker.RefineIfCoarse());
}

void Linker::Connect(Work& work, Slot node, int top_layer) {
  // All of the node's own lists come first, because the first link to it makes it visible.
  for (int layer = 0; layer <= top_layer; ++layer) {
    const LinkList list = graph_.links(node, layer);
    const std::lock_guard lock(list_locks_[node % kListLocks]);
    work->ReadLinks(list);
    std::vector<Candidate>& candidates = work->candidates = work->found[layer];
    for (const Link link : work->links) {
      std::erase_if(candidates, [&](Candidate c) { return c.link.target() == link.target(); });
      candidates.push_back({work->scorer.Score(link.target()), link});
    }
    // Some room stays free for the links of later nodes.
    const size_t limit = std::max(work->links.size(), list.capacity() * (layer == 0 ? 3 : 4) / 4);
    const std::span<const Link> chosen = work->pruner.Choose(vectors_, node, candidates, limit);
    list.Assign(chosen);
    work->chosen[layer].assign(chosen.begin(), chosen.end());
  }
  NoteChange(node);
  for (const Link link : work->chosen[0]) graph_.links(link.target(), 0).Prefetch();
  AnchorAtFirst(work, node, work->found[0]);
  for (int layer = 0; layer <= top_layer; ++layer) {
    for (const Link link : work->chosen[layer]) AddLink(work, link.target(), layer, {node, false});
  }
}

bool Linker::AddLink(Work& work, Slot from, int layer, Link link) {
  const LinkList list = graph_.links(from, layer);
  const std::lock_guard lock(list_locks_[from % kListLocks]);
  work->ReadLinks(list);
  std::vector<Link>& links = work->links;
  const size_t place = std::ranges::find(links, link.target(), &Link::target) - links.begin();
  if (place < links.size() && (links[place].anchor() || !link.anchor())) return true;
  if (link.anchor() &&
      static_cast<size_t>(std::ranges::count_if(links, &Link::anchor)) >= list.capacity() / 2) {
    return false;
  }
  if (layer == 0 && place == links.size()) NoteChange(from);
  if (place < list.capacity()) {
    list.Set(place, link);
    return true;
  }
  links.push_back(link);
  work->candidates.clear();
  work->pruner.Score(vectors_, from, links, work->candidates);
  list.Assign(work->pruner.Choose(vectors_, from, work->candidates, list.capacity()));
  return true;
}

bool Linker::AnchorAtFirst(Work& work, Slot node, std::span<const Candidate> sorted) {
  return std::ranges::any_of(sorted, [&](const Candidate& candidate) {
    return AddLink(work, candidate.link.target(), 0, {node, true});
  });
}

void Linker::ChooseAmong(Slot node, std::vector<Candidate>& candidates) {
  Work work(*this);
  const LinkList list = graph_.links(node, 0);
  work->ReadLinks(list);
  for (Link& link : work->links) {
    std::erase_if(candidates, [&](Candidate c) { return c.link.target() == link.target(); });
    link = {link.target(), false};  // A nearer node will anchor it.
  }
  if (!work->links.empty()) work->pruner.Score(vectors_, node, work->links, candidates);
  list.Assign(work->pruner.Choose(vectors_, node, candidates, list.capacity()));
}

void Linker::AnchorAtFirstLink(Slot node) {
  Work work(*this);
  std::vector<Candidate>& neighbours = work->found[0];
  neighbours.clear();
  graph_.links(node, 0).ForEach([&](Link link) { neighbours.push_back({0, link}); });
  AnchorAtFirst(work, node, neighbours);
}

bool Linker::AnchorAtNeighbour(Slot node) {
  Work work(*this);
  std::vector<Candidate>& neighbours = work->found[0];
  neighbours.clear();
  work->ReadLinks(graph_.links(node, 0));
  work->pruner.Score(vectors_, node, work->links, neighbours);
  std::ranges::sort(neighbours, {}, &Candidate::score);
  return AnchorAtFirst(work, node, neighbours);
}

void Linker::AnchorIfLost(Slot node) {
  Work work(*this);
  FindNeighbours(work, node, Entry(), 0, kLostEf);
  if (work->found_self) return;
  // One anchor leads on from where that search was stuck, and one from the nearest node there is.
  AnchorAtFirst(work, node, work->found[0]);
  FindNeighbours(work, node, Entry(), 0, ef_construction_);
  AnchorAtFirst(work, node, work->found[0]);
}

void Linker::AnchorAmong(Slot node, const Bitset& reachable) {
  Work work(*this);
  FindNeighbours(work, node, Entry(), 0, ef_construction_);
  std::vector<Candidate>& found = work->found[0];
  std::erase_if(found, [&](Candidate c) { return !reachable.Test(c.link.target()); });
  if (AnchorAtFirst(work, node, found)) return;

  // The search ended among unreachable nodes, so go by a scan of the others.
  found.clear();
  reachable.ForEach([&](Slot slot) { found.push_back({work->scorer.Score(slot), {slot, false}}); });
  std::ranges::sort(found, {}, &Candidate::score);
  AnchorAtFirst(work, node, found);
}

}  // namespace sixhop
