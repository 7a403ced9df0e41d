#include "core/vectors/vector_table.h"

namespace sixhop {

VectorTable::VectorTable(std::shared_ptr<const Codebook> codebook, Originals originals,
                         bool sketched)
    : codebook_(std::move(codebook)),
      originals_(std::move(originals)),
      codes_(codebook_->coordinates() / 2),
      sketches_(SketchBlockBytes(*codebook_, SketchUse::kScan)),
      sketched_(sketched) {}

absl::StatusOr<VectorTable> VectorTable::Create(std::shared_ptr<const Codebook> codebook,
                                                const CollectionOptions& options,
                                                const std::string& folder) {
  SIXHOP_ASSIGN_OR_RETURN(Originals originals,
                          Originals::Create(codebook->dimension(), options.memory, folder));
  return VectorTable(std::move(codebook), std::move(originals), options.lsh);
}

absl::Status VectorTable::Grow(size_t size) {
  if (size <= this->size()) return absl::OkStatus();
  SIXHOP_RETURN_IF_ERROR(originals_.Grow(size));
  SIXHOP_RETURN_IF_ERROR(codes_.Grow(size));
  if (sketched_) SIXHOP_RETURN_IF_ERROR(sketches_.Grow((size - 1) / simd::kSketchLanes + 1));
  return factors_.Grow(size);
}

void VectorTable::Put(Slot slot, std::span<const float> vector) const {
  originals_.Put(slot, vector);
  Encode(slot, vector);
}

void VectorTable::Encode(Slot slot, std::span<const float> vector) const {
  thread_local Projected projected;
  codebook_->Project(vector.data(), /*centred=*/true, projected);
  const float scale = simd::BestKernels().encode(projected.direction.data(),
                                                 codebook_->coordinates(), codes_[slot]);
  *factors_[slot] = {projected.norm, projected.norm * scale};
  Sketch(slot);
}

void VectorTable::CopyRow(Slot slot, const VectorTable& from, Slot from_slot) const {
  thread_local std::vector<float> buffer;
  originals_.Put(slot, from.original(from_slot, buffer));
  codes_.CopyRow(slot, from.codes_, from_slot);
  factors_.CopyRow(slot, from.factors_, from_slot);
  Sketch(slot);
}

void VectorTable::Sketch(Slot slot) const {
  if (!sketched_) return;
  WriteSketch(*codebook_, nullptr, code(slot), sketches_[slot / simd::kSketchLanes],
              slot % simd::kSketchLanes);
}

}  // namespace sixhop
