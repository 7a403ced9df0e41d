// The kernels on 4-bit codes. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_CODES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_CODES_INL_H_
#undef SIXHOP_SIMD_CODES_INL_H_
#else
#define SIXHOP_SIMD_CODES_INL_H_
#endif

#include <hwy/highway.h>

#include "core/simd/bytes-inl.h"
#include "core/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

// From the products of a unit vector with its levels: the scale that leaves their error orthogonal
// to the vector.
template <class D>
HWY_INLINE float UnbiasedScale(D d, hn::Vec<D> products) {
  const float total = hn::GetLane(hn::SumOfLanes(d, products));
  return total > 0 ? 1 / total : 0;
}

inline float Encode(const float* unit, size_t n, uint8_t* code) {
  // The best uniform step for 16 levels of a normal variable, in standard deviations.
  constexpr float kStep = 0.3352F;
  const hn::ScalableTag<float> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const auto gain = hn::Set(d, std::sqrt(static_cast<float>(n)) / kStep);
  const auto middle = hn::Set(d, 7.5F);
  auto product = hn::Zero(d);
  const auto level = [&](const float* from) HWY_ATTR {
    const auto x = hn::LoadU(d, from);
    const auto c = hn::Round(hn::Clamp(hn::MulAdd(x, gain, middle), hn::Zero(d), hn::Set(d, 15)));
    product = hn::MulAdd(hn::Sub(c, middle), x, product);
    return hn::NearestInt(c);
  };
  for (size_t block = 0; block < n; block += kBlockCoordinates) {
    for (size_t j = 0; j < kBlockBytes; j += hn::Lanes(d)) {
      const auto low = level(unit + block + j);
      const auto high = level(unit + block + kBlockBytes + j);
      hn::StoreU(hn::DemoteTo(bytes, hn::Or(low, hn::ShiftLeft<4>(high))), bytes,
                 code + block / 2 + j);
    }
  }
  return UnbiasedScale(d, product);
}

inline ByteScale Quantize(const float* unit, size_t n, int8_t* bytes) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Rebind<int8_t, decltype(d)> narrow;
  auto largest = hn::Zero(d);
  for (size_t i = 0; i < n; i += hn::Lanes(d)) {
    largest = hn::Max(largest, hn::Abs(hn::LoadU(d, unit + i)));
  }
  const float peak = hn::GetLane(hn::MaxOfLanes(d, largest));
  const auto gain = hn::Set(d, peak > 0 ? 127 / peak : 0);
  auto sum = hn::Zero(ints);
  auto product = hn::Zero(d);
  for (size_t i = 0; i < n; i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, unit + i);
    const auto levels = hn::NearestInt(hn::Mul(x, gain));
    sum = hn::Add(sum, levels);
    product = hn::MulAdd(hn::ConvertTo(d, levels), x, product);
    hn::StoreU(hn::DemoteTo(narrow, levels), narrow, bytes + i);
  }
  return {UnbiasedScale(d, product), hn::GetLane(hn::SumOfLanes(ints, sum))};
}

inline ByteScale Decode(const uint8_t* HWY_RESTRICT code, size_t n, int8_t* HWY_RESTRICT bytes) {
  int32_t sum = 0;
  for (size_t block = 0; block < n; block += kBlockCoordinates) {
    int16_t block_sum = 0;
    for (size_t j = 0; j < kBlockBytes; ++j) {
      const int8_t low = 2 * (code[block / 2 + j] & 15) - 15;
      const int8_t high = 2 * (code[block / 2 + j] >> 4) - 15;
      bytes[block + j] = low;
      bytes[block + kBlockBytes + j] = high;
      block_sum += static_cast<int8_t>(low + high);
    }
    sum += block_sum;
  }
  return {0.5F, sum};
}

// Four rows at a time share the loads of the query.
HWY_INLINE void EstimateFour(const ByteQuery& query, const uint8_t* codes,
                             const CodeFactors* factors, const uint32_t* rows, float* out) {
  const hn::ScalableTag<uint8_t> du;
  const hn::ScalableTag<int8_t> ds;
  const size_t width = query.coordinates / 2;
  const Unsigned low_half = hn::Set(du, 15);
  Sums low[4];
  Sums high[4];
  for (size_t r = 0; r < 4; ++r) low[r] = high[r] = hn::Zero(hn::ScalableTag<int32_t>());
  for (size_t block = 0; block < width; block += kBlockBytes) {
    for (size_t j = 0; j < kBlockBytes; j += hn::Lanes(du)) {
      const Signed first = hn::LoadU(ds, query.bytes + 2 * block + j);
      const Signed second = hn::LoadU(ds, query.bytes + 2 * block + kBlockBytes + j);
      for (size_t r = 0; r < 4; ++r) {
        const Unsigned halves = hn::LoadU(du, codes + rows[r] * width + block + j);
        low[r] = AddProducts(low[r], hn::And(halves, low_half), first);
        high[r] = AddProducts(high[r], hn::ShiftRight<4>(halves), second);
      }
    }
  }
  for (size_t r = 0; r < 4; ++r) low[r] = hn::Add(low[r], high[r]);
  int32_t totals[4];
  SumLanesOfFour(low, totals);
  float norms[4];
  float scales[4];
  for (size_t r = 0; r < 4; ++r) {
    norms[r] = factors[rows[r]].norm;
    scales[r] = factors[rows[r]].scale;
  }
  for (size_t r = 0; r < 4; ++r) {
    const float product = static_cast<float>(totals[r]) - 7.5F * static_cast<float>(query.sum);
    out[r] = query.offset + query.norm_weight * norms[r] * norms[r] +
             query.product_weight * scales[r] * product;
  }
}

inline void Estimate(const ByteQuery& shared_query, const uint8_t* codes,
                     const CodeFactors* factors, const uint32_t* rows, size_t count,
                     float* HWY_RESTRICT out) {
  const ByteQuery query = shared_query;  // A copy stays in registers.
  size_t i = 0;
  for (; i + 4 <= count; i += 4) EstimateFour(query, codes, factors, rows + i, out + i);
  if (i == count) return;
  // The last row fills the places that are left, so the same estimate is stored more than once.
  uint32_t last_rows[4];
  float last_out[4];
  for (size_t r = 0; r < 4; ++r) last_rows[r] = rows[std::min(i + r, count - 1)];
  EstimateFour(query, codes, factors, last_rows, last_out);
  for (size_t r = 0; r < 3; ++r) out[std::min(i + r, count - 1)] = last_out[r];
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
