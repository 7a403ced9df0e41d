// The kernels on tiles of codes. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_TILES_INL_H_
#undef SIXHOP_SIMD_TILES_INL_H_
#else
#define SIXHOP_SIMD_TILES_INL_H_
#endif

#include <hwy/highway.h>

#include "core/simd/bytes-inl.h"
#include "core/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

// Calls `convert` with each group of four bytes, and stores the result in the tile's column.
template <class Convert>
HWY_INLINE void PackGroups(const void* bytes, size_t groups, uint32_t* column, Convert convert) {
  for (size_t g = 0; g < groups; ++g) {
    uint32_t group = 0;
    std::memcpy(&group, static_cast<const uint8_t*>(bytes) + 4 * g, sizeof(group));
    column[g * kPanelColumns] = convert(group);
  }
}

inline void PackBytes(const int8_t* bytes, size_t n, uint32_t* column) {
  PackGroups(bytes, n / 4, column, [](uint32_t g) { return (g ^ 0x80808080) >> 1 & 0x7F7F7F7F; });
}

inline float PackCode(const uint8_t* code, size_t n, uint32_t* column) {
  constexpr size_t kGroups = kBlockBytes / 4;
  const hn::ScalableTag<uint8_t> du;
  const hn::ScalableTag<int8_t> ds;
  const hn::ScalableTag<int32_t> d;
  // (c - 7.5)^2 = c (c - 15) + 7.5^2
  Sums sums = hn::Zero(d);
  const auto add = [&](Unsigned levels) HWY_ATTR {
    sums = AddProducts(sums, levels, hn::Sub(hn::BitCast(ds, levels), hn::Set(ds, 15)));
  };
  for (size_t block = 0; block < n / 2; block += kBlockBytes) {
    for (const int shift : {0, 4}) {
      PackGroups(code + block, kGroups, column,
                 [&](uint32_t g) { return g >> shift & 0x0F0F0F0F; });
      column += kGroups * kPanelColumns;
    }
    for (size_t j = 0; j < kBlockBytes; j += hn::Lanes(du)) {
      const Unsigned halves = hn::LoadU(du, code + block + j);
      add(hn::And(halves, hn::Set(du, 15)));
      add(hn::ShiftRight<4>(halves));
    }
  }
  return static_cast<float>(hn::GetLane(hn::SumOfLanes(d, sums))) + 56.25F * static_cast<float>(n);
}

inline void Multiply(const int8_t* const* rows, const uint32_t* panels, size_t columns, size_t n,
                     int32_t* products) {
  const hn::ScalableTag<int32_t> d;
  const hn::ScalableTag<uint32_t> groups;
  // As many sums as leave registers for the operands.
  constexpr size_t kRows = HWY_TARGET == HWY_AVX3_DL ? kTileRows : kTileRows / 3;
  constexpr size_t kVectors = 4;
  for (size_t c = 0; c < columns; c += kVectors * hn::Lanes(d)) {
    const uint32_t* panel = panels + c / kPanelColumns * kPanelColumns * n / 4 + c % kPanelColumns;
    for (size_t first = 0; first < kTileRows; first += kRows) {
      Sums sums[kRows * kVectors];
      SIXHOP_UNROLLED for (Sums& sum : sums) sum = hn::Zero(d);
      for (size_t g = 0; g < n / 4; ++g) {
        Unsigned codes[kVectors];
        SIXHOP_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          const auto loaded = hn::LoadU(groups, panel + g * kPanelColumns + v * hn::Lanes(d));
          codes[v] = hn::BitCast(hn::ScalableTag<uint8_t>(), loaded);
        }
        SIXHOP_UNROLLED for (size_t r = 0; r < kRows; ++r) {
          int32_t group = 0;
          std::memcpy(&group, rows[first + r] + 4 * g, sizeof(group));
          const Signed bytes = hn::BitCast(hn::ScalableTag<int8_t>(), hn::Set(d, group));
          SIXHOP_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
            sums[r * kVectors + v] = AddProducts(sums[r * kVectors + v], codes[v], bytes);
          }
        }
      }
      SIXHOP_UNROLLED for (size_t i = 0; i < kRows * kVectors; ++i) {
        const size_t column = c + i % kVectors * hn::Lanes(d);
        hn::StoreU(sums[i], d, products + (first + i / kVectors) * columns + column);
      }
    }
  }
}

HWY_INLINE auto ScoresAt(const TileRow& row, const TileColumns& columns, size_t c) {
  const hn::ScalableTag<float> d;
  const auto products = hn::LoadU(hn::RebindToSigned<decltype(d)>(), row.products + c);
  const auto centred = hn::Sub(hn::ConvertTo(d, products), hn::Set(d, row.zero_product));
  return hn::MulAdd(hn::Mul(centred, hn::LoadU(d, columns.scale + c)), hn::Set(d, row.gain),
                    hn::Add(hn::LoadU(d, columns.offset + c), hn::Set(d, row.offset)));
}

// A key is a score whose lowest bits are replaced by its column, so keys are distinct, and each
// pass finds the least of those above the last.
inline void Nearest(const TileRow& shared_row, const TileColumns& shared_columns, size_t k,
                    TileHit* hits) {
  constexpr uint32_t kColumnBits = kMaxNearestColumns - 1;
  const TileRow row = shared_row;
  const TileColumns columns = shared_columns;
  const hn::ScalableTag<float> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const size_t lanes = hn::Lanes(d);
  HWY_ALIGN uint32_t keys[kMaxNearestColumns];
  auto column = hn::Iota(du, 0);
  for (size_t c = 0; c < columns.count; c += lanes) {
    const auto scores = hn::Abs(
        hn::Mul(hn::Max(ScoresAt(row, columns, c), hn::Zero(d)), hn::LoadU(d, columns.extra + c)));
    hn::Store(hn::OrAnd(column, hn::BitCast(du, scores), hn::Set(du, ~kColumnBits)), du, keys + c);
    column = hn::Add(column, hn::Set(du, lanes));
  }
  uint32_t floor = 0;
  for (size_t i = 0; i < k; ++i) {
    const auto above = [&](size_t c)
                           HWY_ATTR { return hn::Sub(hn::Load(du, keys + c), hn::Set(du, floor)); };
    auto least = hn::Set(du, ~uint32_t{0});
    for (size_t c = 0; c < columns.count; c += 4 * lanes) {
      least = hn::Min(least, hn::Min(hn::Min(above(c), above(c + lanes)),
                                     hn::Min(above(c + 2 * lanes), above(c + 3 * lanes))));
    }
    const uint32_t key = floor + hn::GetLane(hn::MinOfLanes(du, least));
    hits[i] = {std::bit_cast<float>(key & ~kColumnBits), key & kColumnBits};
    floor = key + 1;
  }
}

inline size_t Within(const TileRow& shared_row, const TileColumns& shared_columns, float allowance,
                     float limit, TileHit* hits) {
  const TileRow row = shared_row;
  const TileColumns columns = shared_columns;
  const hn::ScalableTag<float> d;
  size_t count = 0;
  for (size_t c = 0; c < columns.count; c += hn::Lanes(d)) {
    const auto least = hn::NegMulAdd(hn::LoadU(d, columns.extra + c), hn::Set(d, allowance),
                                     ScoresAt(row, columns, c));
    if (HWY_LIKELY(hn::AllTrue(d, hn::Gt(least, hn::Set(d, limit))))) continue;
    float scores[hn::MaxLanes(d)];
    hn::StoreU(least, d, scores);
    for (uint32_t i = 0; i < hn::Lanes(d); ++i) {
      hits[count] = {scores[i], static_cast<uint32_t>(c + i)};
      count += static_cast<size_t>(!(scores[i] > limit));
    }
  }
  return count;
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
