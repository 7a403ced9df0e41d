#include "core/vectors/tile.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sixhop {
namespace {

// Covers the rounding of squared lengths in floats.
constexpr float kRounding = 2e-5F;

size_t WholePanels(size_t columns) {
  return (columns + simd::kPanelColumns - 1) / simd::kPanelColumns * simd::kPanelColumns;
}

template <class Vector>
void MakeRoom(Vector& vector, size_t size) {
  if (vector.size() < size) vector.resize(size);
}

}  // namespace

void Tile::Reset(size_t columns, size_t coordinates) {
  columns = WholePanels(columns);
  coordinates_ = coordinates;
  size_ = 0;
  MakeRoom(panels_, columns * coordinates / 4);
  MakeRoom(products_, columns * simd::kTileRows);
  MakeRoom(hits_, columns);
  // The spare columns of the last panel are infinitely far away.
  offset_.assign(columns, std::numeric_limits<float>::infinity());
  scale_.assign(columns, 0);
  extra_.assign(columns, 1);
}

uint32_t* Tile::NextColumn() {
  const size_t in_panel = size_ % simd::kPanelColumns;
  return &panels_[(size_ - in_panel) * coordinates_ / 4 + in_panel];
}

void Tile::AddCode(Code code, bool dot) {
  const auto [norm, scale] = code.factors;
  const float length =
      scale * std::sqrt(kernels_.pack_code(code.halves, coordinates_, NextColumn()));
  // The error is orthogonal to the vector.
  const float cosine = length > 0 ? norm / length : 0;
  const float sine = std::sqrt(std::max(0.0F, 1 - cosine * cosine) + kRounding);
  zero_ = 7.5F;
  offset_[size_] = dot ? 0 : norm * norm * (1 - kRounding);
  scale_[size_] = scale;
  extra_[size_++] = length * std::max(sine, kMinErrorShare);
}

void Tile::AddBytes(const int8_t* bytes, float step, float norm, float weight) {
  kernels_.pack_bytes(bytes, coordinates_, NextColumn());
  zero_ = 63.75F;
  offset_[size_] = norm * norm;
  scale_[size_] = 2 * step;
  extra_[size_++] = weight;
}

simd::TileColumns Tile::columns() const {
  return {WholePanels(size_), offset_.data(), scale_.data(), extra_.data()};
}

void Tile::Multiply(std::span<const simd::ByteQuery> queries) {
  const size_t width = WholePanels(size_);
  const int8_t* bytes[simd::kTileRows];
  for (size_t r = 0; r < simd::kTileRows; ++r) {
    const simd::ByteQuery& query = queries[std::min(r, queries.size() - 1)];
    bytes[r] = query.bytes;
    rows_[r] = {products_.data() + r * width, zero_ * static_cast<float>(query.sum),
                query.product_weight, query.offset * (1 - kRounding)};
  }
  kernels_.multiply(bytes, panels_.data(), width, coordinates_, products_.data());
}

std::span<const simd::TileHit> Tile::Nearest(size_t query, size_t k) {
  k = std::min(k, size_);
  kernels_.nearest(rows_[query], columns(), k, hits_.data());
  return {hits_.data(), k};
}

std::span<const simd::TileHit> Tile::Within(size_t query, float allowance, float limit) {
  size_t count = kernels_.within(rows_[query], columns(), allowance, limit, hits_.data());
  while (count > 0 && hits_[count - 1].column >= size_) --count;
  return {hits_.data(), count};
}

}  // namespace sixhop
