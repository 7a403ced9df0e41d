// The two operations on bytes that Highway 1.0 lacks. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_BYTES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_BYTES_INL_H_
#undef SIXHOP_SIMD_BYTES_INL_H_
#else
#define SIXHOP_SIMD_BYTES_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Unsigned = hn::Vec<hn::ScalableTag<uint8_t>>;
using Signed = hn::Vec<hn::ScalableTag<int8_t>>;
using Sums = hn::Vec<hn::ScalableTag<int32_t>>;

// Adds the products of the bytes to some lanes of `sums`. `a` must be below 128.
HWY_INLINE Sums AddProducts(Sums sums, Unsigned a, Signed b) {
#if HWY_TARGET == HWY_AVX3_DL
  // This target names the wrong VNNI feature, so the intrinsic would not compile.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
#elif HWY_TARGET == HWY_AVX2
  const __m256i pairs = _mm256_maddubs_epi16(a.raw, b.raw);
  return hn::Add(sums, Sums{_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))});
#elif HWY_TARGET == HWY_NEON
  const int8x16_t small = vreinterpretq_s8_u8(a.raw);
  const int16x8_t low = vmull_s8(vget_low_s8(small), vget_low_s8(b.raw));
  return Sums(vpadalq_s16(sums.raw, vmlal_high_s8(low, small, b.raw)));
#else
  const hn::ScalableTag<uint8_t> du;
  uint8_t left[hn::MaxLanes(du)];
  int8_t right[hn::MaxLanes(du)];
  hn::StoreU(a, du, left);
  hn::StoreU(b, hn::ScalableTag<int8_t>(), right);
  int32_t total = 0;
  for (size_t i = 0; i < hn::Lanes(du); ++i) total += left[i] * right[i];
  const hn::ScalableTag<int32_t> d;
  return hn::Add(sums, hn::IfThenElseZero(hn::FirstN(d, 1), hn::Set(d, total)));
#endif
}

#if HWY_TARGET != HWY_SCALAR
template <class V>
HWY_INLINE auto AddBlocks(V v) {
  const hn::Half<hn::DFromV<V>> half;
  if constexpr (hn::MaxLanes(half) < 4) {
    return v;
  } else {
    return AddBlocks(hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}
#endif

// totals[i] is the sum of the lanes of sums[i]. Four at once share their shuffles.
HWY_INLINE void SumLanesOfFour(const Sums* sums, int32_t* totals) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < 4; ++i) totals[i] = hn::GetLane(sums[i]);
#else
  const hn::ScalableTag<int32_t> d;
  const hn::ScalableTag<int64_t> wide;
  const auto first = hn::BitCast(wide, hn::Add(hn::InterleaveLower(d, sums[0], sums[1]),
                                               hn::InterleaveUpper(d, sums[0], sums[1])));
  const auto second = hn::BitCast(wide, hn::Add(hn::InterleaveLower(d, sums[2], sums[3]),
                                                hn::InterleaveUpper(d, sums[2], sums[3])));
  const Sums blocks = hn::Add(hn::BitCast(d, hn::InterleaveLower(wide, first, second)),
                              hn::BitCast(d, hn::InterleaveUpper(wide, first, second)));
  hn::StoreU(AddBlocks(blocks), hn::Full128<int32_t>(), totals);
#endif
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
