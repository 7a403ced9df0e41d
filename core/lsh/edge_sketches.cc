#include "core/lsh/edge_sketches.h"

#include <algorithm>
#include <vector>

namespace sixhop {

using simd::kSketchLanes;

struct EdgeSketches::Demanded {
  using Row = AlignedVector<uint8_t>;

  ~Demanded() {
    for (const std::atomic<Row*>& row : rows) delete row.load();
  }

  const VectorTable& vectors;
  Neighbours neighbours;
  std::vector<std::atomic<Row*>> rows;
};

EdgeSketches::EdgeSketches(std::shared_ptr<const Codebook> codebook, size_t degree)
    : codebook_(std::move(codebook)),
      lanes_((degree + kSketchLanes - 1) / kSketchLanes * kSketchLanes),
      block_bytes_(kTargetBytes + SketchBlockBytes(*codebook_, SketchUse::kWalk)),
      rows_(lanes_ / kSketchLanes * block_bytes_) {}

EdgeSketches EdgeSketches::OnDemand(const VectorTable& vectors, size_t degree,
                                    Neighbours neighbours) {
  EdgeSketches sketches(vectors.shared_codebook(), degree);
  sketches.rows_ = Rows<uint8_t>(0);  // So that Prefetch loads nothing.
  sketches.demanded_.reset(new Demanded{vectors, std::move(neighbours),
                                        std::vector<std::atomic<Demanded::Row*>>(vectors.size())});
  return sketches;
}

uint8_t* EdgeSketches::DemandRow(Slot node) const {
  if (demanded_ == nullptr || node >= demanded_->rows.size()) return nullptr;
  Demanded::Row* known = demanded_->rows[node];
  if (known != nullptr) return known->data();
  auto row = std::make_unique<Demanded::Row>(lanes_ / kSketchLanes * block_bytes_);
  SetRow(row->data(), demanded_->vectors, node, demanded_->neighbours(node));
  // Another thread may have made it meanwhile.
  if (demanded_->rows[node].compare_exchange_strong(known, row.get())) known = row.release();
  return known->data();
}

void EdgeSketches::SetRow(uint8_t* row, const VectorTable& vectors, Slot node,
                          std::span<const Slot> neighbours) const {
  const auto block = [&](size_t lane) { return row + lane / kSketchLanes * block_bytes_; };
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
