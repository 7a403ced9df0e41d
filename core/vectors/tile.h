#pragma once

#include <cstdint>
#include <span>

#include "core/base/aligned.h"
#include "core/vectors/vector_table.h"

namespace sixhop {

// Coded vectors as the columns of a matrix, to be multiplied by many queries in bytes: some tens of
// times faster than scoring pair by pair. One thread uses it at a time; reusing it avoids
// allocations.
class Tile {
 public:
  // Empties it, with room for `columns` of this many coordinates.
  void Reset(size_t columns, size_t coordinates);
  size_t size() const { return size_; }

  // The columns of a tile are all of one kind.
  //
  // A stored code, for Within. It scores as under Scorer::Aim, so `dot` leaves its norm out.
  void AddCode(Code code, bool dot);
  // A vector that is `step` times these bytes, for Nearest. Its squared distances are weighted.
  void AddBytes(const int8_t* bytes, float step, float norm, float weight);

  // Multiplies up to simd::kTileRows queries by every column. The calls below then take the index
  // of one of them.
  void Multiply(std::span<const simd::ByteQuery> queries);

  // The k nearest columns, or all if there are fewer, in order. The tile has at most
  // simd::kMaxNearestColumns. The result is valid until the next call.
  std::span<const simd::TileHit> Nearest(size_t query, size_t k);

  // The columns whose scores, less `allowance` times their errors, are at most `limit`, with those
  // lowered scores. The result is valid until the next call.
  std::span<const simd::TileHit> Within(size_t query, float allowance, float limit);
  // At least the distance from a code to its vector, and at least kMinErrorShare of the code's
  // length.
  float error(size_t column) const { return extra_[column]; }
  static constexpr float kMinErrorShare = 0.1F;

 private:
  uint32_t* NextColumn();
  simd::TileColumns columns() const;

  const simd::Kernels& kernels_ = simd::BestKernels();
  size_t coordinates_ = 0;
  size_t size_ = 0;
  float zero_ = 0;  // The unsigned value that stands for 0.
  AlignedVector<uint32_t> panels_;
  AlignedVector<float> offset_;
  AlignedVector<float> scale_;
  AlignedVector<float> extra_;
  AlignedVector<int32_t> products_;
  simd::TileRow rows_[simd::kTileRows] = {};
  std::vector<simd::TileHit> hits_;
};

}  // namespace sixhop
