#pragma once

#include <memory>
#include <span>

#include "core/base/rows.h"
#include "core/model/slot.h"
#include "core/vectors/codebook.h"

namespace sixhop {

// The vector of each slot: its original, bit for bit, and its 4-bit code. Copies share the rows,
// under the rules of Rows: one handle grows, and slots are written only while no reader holds them.
class VectorTable {
 public:
  explicit VectorTable(std::shared_ptr<const Codebook> codebook);

  // A table that shares these originals, and whose codes are still to be made with Encode.
  VectorTable WithCodebook(std::shared_ptr<const Codebook> codebook) const;
  // Follows `other`, which shares or has moved these originals.
  absl::Status TakeOriginals(const VectorTable& other);

  size_t size() const { return factors_.size(); }
  absl::Status Grow(size_t size);
  size_t memory_bytes() const { return originals_.bytes() + codes_.bytes() + factors_.bytes(); }

  // Different slots may be written concurrently.
  void Put(Slot slot, std::span<const float> vector) const;
  void Encode(Slot slot) const;
  // `from` has the same codebook.
  void CopyRow(Slot slot, const VectorTable& from, Slot from_slot) const;

  const Codebook& codebook() const { return *codebook_; }
  const std::shared_ptr<const Codebook>& shared_codebook() const { return codebook_; }
  std::span<const float> original(Slot slot) const {
    return {originals_[slot], originals_.width()};
  }
  const Rows<float>& originals() const { return originals_; }
  const Rows<uint8_t>& codes() const { return codes_; }
  const Rows<simd::CodeFactors>& factors() const { return factors_; }

 private:
  std::shared_ptr<const Codebook> codebook_;
  Rows<float> originals_;
  Rows<uint8_t> codes_;
  Rows<simd::CodeFactors> factors_;
};

}  // namespace sixhop
