#include "core/vectors/vector_table.h"

#include <algorithm>

namespace sixhop {

VectorTable::VectorTable(std::shared_ptr<const Codebook> codebook)
    : codebook_(std::move(codebook)),
      originals_(codebook_->dimension()),
      codes_(codebook_->coordinates() / 2) {}

VectorTable VectorTable::WithCodebook(std::shared_ptr<const Codebook> codebook) const {
  VectorTable table(std::move(codebook));
  table.originals_ = originals_;
  return table;
}

absl::Status VectorTable::TakeOriginals(const VectorTable& other) {
  originals_ = other.originals_;
  return Grow(other.size());
}

absl::Status VectorTable::Grow(size_t size) {
  SIXHOP_RETURN_IF_ERROR(originals_.Grow(size));
  SIXHOP_RETURN_IF_ERROR(codes_.Grow(size));
  return factors_.Grow(size);
}

void VectorTable::Put(Slot slot, std::span<const float> vector) const {
  std::ranges::copy(vector, originals_[slot]);
  Encode(slot);
}

void VectorTable::Encode(Slot slot) const {
  thread_local Projected projected;
  codebook_->Project(originals_[slot], /*centred=*/true, projected);
  const float scale = simd::BestKernels().encode(projected.direction.data(),
                                                 codebook_->coordinates(), codes_[slot]);
  *factors_[slot] = {projected.norm, projected.norm * scale};
}

void VectorTable::CopyRow(Slot slot, const VectorTable& from, Slot from_slot) const {
  originals_.CopyRow(slot, from.originals_, from_slot);
  codes_.CopyRow(slot, from.codes_, from_slot);
  factors_.CopyRow(slot, from.factors_, from_slot);
}

}  // namespace sixhop
