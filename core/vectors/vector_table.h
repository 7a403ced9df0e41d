#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/rows.h"
#include "core/model/slot.h"
#include "core/vectors/codebook.h"
#include "core/vectors/originals.h"
#include "core/vectors/sketch.h"

namespace sixhop {

// The vector of each slot: its original, its 4-bit code and, for the prefilter, its sketch. Copies
// share the rows, under the rules of Rows: one handle grows, and slots are written only while no
// reader holds them.
class VectorTable {
 public:
  // Resident, and without sketches.
  explicit VectorTable(const std::shared_ptr<const Codebook>& codebook)
      : VectorTable(codebook, Originals(codebook->dimension()), /*sketched=*/false) {}
  // The codes of any originals are still to be made with Encode.
  VectorTable(std::shared_ptr<const Codebook> codebook, Originals originals, bool sketched);
  // An empty table, kept as the options say. The file of a compact one goes in `folder`.
  static absl::StatusOr<VectorTable> Create(std::shared_ptr<const Codebook> codebook,
                                            const CollectionOptions& options,
                                            const std::string& folder);
  bool IsKeptAs(const CollectionOptions& options) const {
    return originals_.memory() == options.memory && sketched_ == options.lsh;
  }

  size_t size() const { return factors_.size(); }
  absl::Status Grow(size_t size);
  // Follows another table, which shares or has moved these originals.
  void TakeOriginals(const VectorTable& other) { originals_ = other.originals_; }
  size_t memory_bytes() const {
    return originals_.memory_bytes() + codes_.bytes() + factors_.bytes() + sketches_.bytes();
  }

  // Different slots may be written concurrently. `vector` is the slot's original.
  void Put(Slot slot, std::span<const float> vector) const;
  void Encode(Slot slot, std::span<const float> vector) const;
  // `from` has the same codebook.
  void CopyRow(Slot slot, const VectorTable& from, Slot from_slot) const;

  const Codebook& codebook() const { return *codebook_; }
  const std::shared_ptr<const Codebook>& shared_codebook() const { return codebook_; }
  // The result may lie in `buffer`. Check status() before passing on what comes of it.
  std::span<const float> original(Slot slot, std::vector<float>& buffer) const {
    return originals_.Get(slot, buffer);
  }
  absl::Status status() const { return originals_.status(); }
  const Originals& originals() const { return originals_; }

  Code code(Slot slot) const { return {codes_[slot], *factors_[slot]}; }
  void PrefetchCode(Slot slot) const {
    codes_.Prefetch(slot);
    Prefetch(factors_[slot]);
  }
  const Rows<uint8_t>& codes() const { return codes_; }
  const Rows<simd::CodeFactors>& factors() const { return factors_; }

  bool sketched() const { return sketched_; }
  // Block b has the steps from the centre to the slots from b * simd::kSketchLanes on.
  const Rows<uint8_t>& sketches() const { return sketches_; }

 private:
  void Sketch(Slot slot) const;

  std::shared_ptr<const Codebook> codebook_;
  Originals originals_;
  Rows<uint8_t> codes_;
  Rows<simd::CodeFactors> factors_;
  Rows<uint8_t> sketches_;
  bool sketched_;
};

}  // namespace sixhop
