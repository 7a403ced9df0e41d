#include "core/lsh/edge_sketches.h"

#include <algorithm>
#include <vector>

namespace sixhop {

using simd::kSketchLanes;

EdgeSketches::EdgeSketches(std::shared_ptr<const Codebook> codebook, size_t degree)
    : codebook_(std::move(codebook)),
      lanes_((degree + kSketchLanes - 1) / kSketchLanes * kSketchLanes),
      block_bytes_(kTargetBytes + SketchBlockBytes(*codebook_, SketchUse::kWalk)),
      rows_(lanes_ / kSketchLanes * block_bytes_) {}

void EdgeSketches::Set(const VectorTable& vectors, Slot node,
                       std::span<const Slot> neighbours) const {
  const auto block = [&](size_t lane) { return rows_[node] + lane / kSketchLanes * block_bytes_; };
  const auto target = [&](size_t lane) { return Target(block(lane), lane % kSketchLanes); };
  // A neighbour keeps its lane, unless that would leave a gap.
  thread_local std::vector<Slot> added;
  thread_local std::vector<size_t> vacant;
  added.assign(neighbours.begin(), neighbours.end());
  vacant.clear();
  for (size_t lane = 0; lane < neighbours.size(); ++lane) {
    const Slot old = ~target(lane).load(std::memory_order_relaxed);
    const auto kept = old == kNoSlot ? added.end() : std::ranges::find(added, old);
    if (kept == added.end()) {
      vacant.push_back(lane);
    } else {
      added.erase(kept);
    }
  }
  for (const Slot slot : added) vectors.PrefetchCode(slot);
  // From the last lane to the first, which says that a new row is ready.
  for (size_t i = added.size(); i-- > 0;) {
    const Code from = vectors.code(node);
    WriteSketch(*codebook_, &from, vectors.code(added[i]), block(vacant[i]) + kTargetBytes,
                vacant[i] % kSketchLanes);
    target(vacant[i]).store(~added[i], std::memory_order_release);
  }
  for (size_t lane = neighbours.size(); lane < lanes_; ++lane) {
    target(lane).store(kEmpty, std::memory_order_relaxed);
    ClearSketch(block(lane) + kTargetBytes, lane % kSketchLanes);
  }
}

}  // namespace sixhop
