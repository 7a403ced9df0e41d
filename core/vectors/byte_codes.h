#pragma once

#include <span>

#include "core/vectors/tile.h"

namespace sixhop {

// Vectors in 8 bits a coordinate, for as long as a bulk build compares them. They are numbered from
// 0, apart from their slots.
class ByteCodes {
 public:
  // How two of them compare.
  enum class Measure {
    kForLinks,   // As under Scorer::AimAtStored, but for the query's own weight.
    kForGroups,  // The same, but under dot by direction alone, which no long vector dominates.
  };

  explicit ByteCodes(const Codebook& codebook)
      : bytes_(codebook.coordinates()), dot_(codebook.metric() == Metric::kDot) {}

  size_t size() const { return factors_.size(); }
  size_t coordinates() const { return bytes_.width(); }
  absl::Status Grow(size_t size);
  // Different members may be coded concurrently.
  void Encode(uint32_t member, const VectorTable& vectors, Slot slot) const;

  std::span<const int8_t> bytes(uint32_t member) const { return {bytes_[member], coordinates()}; }
  // Times the bytes, gives the centred and rotated vector.
  float step(uint32_t member) const { return factors_[member]->step; }
  float weight(uint32_t member) const { return factors_[member]->weight; }
  uint64_t Hash(uint32_t member) const;

  void Fill(Tile& tile, std::span<const uint32_t> members, Measure measure) const;

  // Calls `visit(i, hits)` with the k columns of the tile that are nearest to each members[i].
  template <class Visit>
  void ForEachNearest(Tile& tile, std::span<const uint32_t> members, Measure measure, size_t k,
                      Visit visit) const {
    for (size_t first = 0; first < members.size(); first += simd::kTileRows) {
      const size_t rows = Multiply(tile, members.subspan(first), measure);
      for (size_t r = 0; r < rows; ++r) visit(first + r, tile.Nearest(r, k));
    }
  }

 private:
  struct Factors {
    float norm;
    float step;
    float weight;
    int32_t sum;
  };

  Factors FactorsOf(uint32_t member, Measure measure) const;
  void Prefetch(uint32_t member) const;
  // Multiplies the first members by the tile, and returns how many.
  size_t Multiply(Tile& tile, std::span<const uint32_t> members, Measure measure) const;

  Rows<int8_t> bytes_;
  Rows<Factors> factors_;
  bool dot_;
};

}  // namespace sixhop
