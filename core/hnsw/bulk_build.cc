#include "core/hnsw/bulk_build.h"

#include <algorithm>
#include <atomic>

#include "absl/container/flat_hash_set.h"

namespace sixhop {
namespace {

constexpr size_t kMembersPerTask = 512;
// The upper layers only lead the way, so they are linked with a small pool.
constexpr uint32_t kUpperEf = 32;
// Its hash, factors and places in groups.
constexpr size_t kOtherBytesPerMember = 128;

}  // namespace

size_t BulkBuild::MemoryBytes(size_t vectors, const Codebook& codebook) {
  return vectors * (codebook.coordinates() + Offers::kBytesPerMember + kOtherBytesPerMember);
}

absl::Status BulkBuild::Step(Linker& linker, ThreadPool& threads, Clock::time_point deadline) {
  do {
    std::atomic<size_t> next = next_task_;
    threads.ParallelFor(threads.size(), 1, [&](size_t) {
      for (size_t task = 0; (task = next++) < tasks_;) {
        Run(linker, task);
        if (Clock::now() >= deadline) break;
      }
    });
    next_task_ = next;
    if (next_task_ >= tasks_) SIXHOP_RETURN_IF_ERROR(Advance(linker));
  } while (!done() && Clock::now() < deadline);
  return linker.vectors().status();
}

absl::Status BulkBuild::Advance(Linker& linker) {
  size_t tasks = (slots_.size() + kMembersPerTask - 1) / kMembersPerTask;
  if (phase_ == Phase::kStart) {
    SIXHOP_RETURN_IF_ERROR(linker.graph().Grow(std::ranges::max(slots_) + 1));
    SIXHOP_RETURN_IF_ERROR(codes_.Grow(slots_.size()));
    SIXHOP_RETURN_IF_ERROR(offers_.Grow(slots_.size()));
    hashes_.resize(slots_.size());
  } else if (phase_ == Phase::kCode) {
    tasks = split_.emplace(codes_, DistinctMembers(), /*depth=*/0).parts();
  } else if (phase_ == Phase::kSplit) {
    linker.AddDistances(split_->distance_count());
    groups_ = split_->Finish();
    split_.reset();
    tasks = groups_.size();
  }
  phase_ = static_cast<Phase>(static_cast<int>(phase_) + 1);
  tasks_ = tasks;
  next_task_ = 0;
  return absl::OkStatus();
}

void BulkBuild::Run(Linker& linker, size_t task) {
  if (phase_ == Phase::kSplit) return split_->Assign(task);
  if (phase_ == Phase::kOffer) {
    return linker.AddDistances(MakeOffers(codes_, std::move(groups_[task]), /*depth=*/1, offers_));
  }
  // A task takes members from all over, because clusters must not be inserted one by one.
  const size_t stride = phase_ == Phase::kRaise ? tasks_ : 1;
  const size_t begin = phase_ == Phase::kRaise ? task : task * kMembersPerTask;
  const size_t end = std::min(slots_.size(), begin + stride * kMembersPerTask);
  for (size_t member = begin; member < end; member += stride) {
    const Slot slot = slots_[member];
    if (phase_ == Phase::kCode) {
      codes_.Encode(member, linker.vectors(), slot);
      hashes_[member] = codes_.Hash(member);
    } else if (phase_ == Phase::kRaise) {
      if (linker.graph().level(slot) > 0 && distinct_.Test(member)) linker.Insert(slot, kUpperEf);
    } else if (phase_ == Phase::kAdmit) {
      Admit(linker, member);
    } else if (linker.graph().role(slot) == Graph::Role::kNode) {
      phase_ == Phase::kChoose ? Choose(linker, member) : linker.AnchorAtFirstLink(slot);
    }
  }
}

Group BulkBuild::DistinctMembers() {
  absl::flat_hash_set<uint64_t> seen(hashes_.size());
  Group members;
  distinct_.Resize(hashes_.size());
  for (uint32_t member = 0; member < hashes_.size(); ++member) {
    if (!seen.insert(hashes_[member]).second) continue;
    members.push_back(member);
    distinct_.Set(member);
  }
  hashes_ = {};
  return members;
}

void BulkBuild::Admit(const Linker& linker, uint32_t member) {
  const Slot slot = slots_[member];
  if (linker.graph().level(slot) > 0 || linker.graph().entry() == kNoSlot) return;
  float scores[Offers::kMaxOffers];
  size_t count = 0;
  offers_.ForEach(member, [&](uint32_t, float score) { scores[count++] = score; });
  if (count > 0 && Pruner::CodesResolve(linker.vectors(), slot, {scores, count})) {
    linker.graph().AddNode(slot);
  }
}

void BulkBuild::Choose(Linker& linker, uint32_t member) {
  thread_local std::vector<Candidate> candidates;
  candidates.clear();
  offers_.ForEach(member, [&](uint32_t target, float score) {
    const Slot slot = slots_[target];
    if (linker.graph().role(slot) != Graph::Role::kNode) return;
    linker.vectors().PrefetchCode(slot);
    candidates.push_back({score, {slot, false}});
  });
  // The two ends of an edge may have scored it differently.
  const auto target = [](const Candidate& candidate) { return candidate.link.target(); };
  std::ranges::sort(candidates, {}, target);
  candidates.erase(std::ranges::unique(candidates, {}, target).begin(), candidates.end());
  linker.ChooseAmong(slots_[member], candidates);
}

std::vector<Slot> BulkBuild::LeftOver(const Graph& graph) const {
  std::vector<Slot> left = slots_;
  std::erase_if(left, [&](Slot slot) { return graph.role(slot) != Graph::Role::kAbsent; });
  return left;
}

}  // namespace sixhop
