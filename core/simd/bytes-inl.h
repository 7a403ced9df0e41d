// The operations that Highway 1.0 lacks. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_BYTES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_BYTES_INL_H_
#undef SIXHOP_SIMD_BYTES_INL_H_
#else
#define SIXHOP_SIMD_BYTES_INL_H_
#endif

#include <hwy/highway.h>

// Before a loop over an array that should stay in registers.
#define SIXHOP_UNROLLED _Pragma("GCC unroll 24")

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Unsigned = hn::Vec<hn::ScalableTag<uint8_t>>;
using Signed = hn::Vec<hn::ScalableTag<int8_t>>;
using Sums = hn::Vec<hn::ScalableTag<int32_t>>;

// Adds the products of each four bytes to their lane of `sums`. `a` must be below 128.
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
  return Sums(vpadalq_s16(sums.raw, vpaddq_s16(low, vmull_high_s8(small, b.raw))));
#else
  for (size_t i = 0; i < 16; ++i) sums.raw[i / 4] += a.raw[i] * b.raw[i];
  return sums;
#endif
}

// Bit i says whether lane i is true.
template <class D>
HWY_INLINE uint64_t MaskBits(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// The sum of a vector's 128-bit blocks.
template <class V>
HWY_INLINE auto AddBlocks(V v) {
  const hn::Half<hn::DFromV<V>> half;
  if constexpr (hn::MaxLanes(half) * sizeof(hn::TFromV<V>) < 16) {
    return v;
  } else {
    return AddBlocks(hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// totals[i] is the sum of the lanes of sums[i]. Four at once share their shuffles.
HWY_INLINE void SumLanesOfFour(const Sums* sums, int32_t* totals) {
  const hn::ScalableTag<int32_t> d;
  const hn::ScalableTag<int64_t> wide;
  const auto first = hn::BitCast(wide, hn::Add(hn::InterleaveLower(d, sums[0], sums[1]),
                                               hn::InterleaveUpper(d, sums[0], sums[1])));
  const auto second = hn::BitCast(wide, hn::Add(hn::InterleaveLower(d, sums[2], sums[3]),
                                                hn::InterleaveUpper(d, sums[2], sums[3])));
  const Sums blocks = hn::Add(hn::BitCast(d, hn::InterleaveLower(wide, first, second)),
                              hn::BitCast(d, hn::InterleaveUpper(wide, first, second)));
  hn::StoreU(AddBlocks(blocks), hn::Full128<int32_t>(), totals);
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
