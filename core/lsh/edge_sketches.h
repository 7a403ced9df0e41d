#pragma once

#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/vectors/vector_table.h"

namespace sixhop {

// For each node of a graph, its neighbours and the sketches of the steps to them, in one row: one
// read ranks them all without loading their codes. A sketch depends on its two ends alone, so a
// changed link costs one new sketch.
//
// Publishing: one owner sets rows, and readers work from copies, under the rules of Rows. They see
// each neighbour change atomically, and may meet a row halfway between two states.
class EdgeSketches {
 public:
  // For nodes of up to `degree` neighbours, coded with this codebook.
  EdgeSketches(std::shared_ptr<const Codebook> codebook, size_t degree);

  // Sketches that make a node's row when it is first screened, for a few walks. `neighbours` lists
  // a node's among the `vectors`, which must outlive them. They take no Grow or Set.
  using Neighbours = std::function<std::vector<Slot>(Slot node)>;
  static EdgeSketches OnDemand(const VectorTable& vectors, size_t degree, Neighbours neighbours);

  // They are of no use with codes of another codebook.
  bool Fit(const VectorTable& vectors) const { return codebook_ == vectors.shared_codebook(); }
  size_t row_bytes() const { return rows_.width(); }
  size_t memory_bytes() const { return rows_.bytes(); }
  // Adds empty rows.
  absl::Status Grow(size_t size) { return rows_.Grow(size); }

  // Different nodes may be set concurrently.
  void Set(const VectorTable& vectors, Slot node, std::span<const Slot> neighbours) const {
    SetRow(rows_[node], vectors, node, neighbours);
  }

  void Prefetch(Slot node) const { rows_.Prefetch(node); }

  // Calls `visit` with the neighbours that may score at most `rise` above the node, and at times
  // with kNoSlot. Returns how many sketches it compared, or 0 if the row is not ready.
  template <class Visit>
  size_t Screen(const Screener& screener, Slot node, float allowance, float rise,
                Visit visit) const {
    uint8_t* block = node < rows_.size() ? rows_[node] : DemandRow(node);
    if (block == nullptr) return 0;
    size_t lanes = 0;
    for (; lanes < lanes_; block += block_bytes_) {
      if (Target(block, 0).load(std::memory_order_acquire) == kEmpty) break;
      for (uint32_t passed = screener.Screen(block + kTargetBytes, allowance, rise); passed != 0;
           passed &= passed - 1) {
        visit(~Target(block, std::countr_zero(passed)).load(std::memory_order_acquire));
      }
      lanes += simd::kSketchLanes;
    }
    return lanes;
  }

 private:
  struct Demanded;

  // A row is some blocks of sketches, each after its lanes' neighbours. Those are inverted, so that
  // zeros are empty lanes. No lane is used after an empty one.
  static constexpr size_t kTargetBytes = simd::kSketchLanes * sizeof(Slot);
  static constexpr Slot kEmpty = ~kNoSlot;

  static std::atomic_ref<Slot> Target(uint8_t* block, size_t lane) {
    return std::atomic_ref(reinterpret_cast<Slot*>(block)[lane]);
  }

  void SetRow(uint8_t* row, const VectorTable& vectors, Slot node,
              std::span<const Slot> neighbours) const;
  // Null unless the sketches are on demand.
  [[gnu::cold]] uint8_t* DemandRow(Slot node) const;

  std::shared_ptr<const Codebook> codebook_;
  size_t lanes_;
  size_t block_bytes_;
  Rows<uint8_t> rows_;
  std::shared_ptr<Demanded> demanded_;
};

}  // namespace sixhop
