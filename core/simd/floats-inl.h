// The kernels on floats. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_FLOATS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_FLOATS_INL_H_
#undef SIXHOP_SIMD_FLOATS_INL_H_
#else
#define SIXHOP_SIMD_FLOATS_INL_H_
#endif

#include <hwy/highway.h>

#include "core/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE auto LoadWide(D d, const float* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), from));
}

// Sums kSums terms over the indexes below n. `add(d, i, sums)` adds those from i on, as many as the
// tag d has lanes. Four sets of sums hide the latency of an addition.
template <size_t kSums, class Add>
HWY_INLINE std::array<double, kSums> Sum(size_t n, const Add& add) {
  constexpr size_t kSets = 4;
  const hn::ScalableTag<double> d;
  const hn::CappedTag<double, 1> one;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<decltype(d)> sums[kSets][kSums];
  hn::Vec<decltype(one)> tail[kSums];
  for (size_t s = 0; s < kSums; ++s) {
    for (auto& set : sums) set[s] = hn::Zero(d);
    tail[s] = hn::Zero(one);
  }
  size_t i = 0;
  for (; i + kSets * lanes <= n; i += kSets * lanes) {
    for (size_t set = 0; set < kSets; ++set) add(d, i + set * lanes, sums[set]);
  }
  for (; i + lanes <= n; i += lanes) add(d, i, sums[0]);
  for (; i < n; ++i) add(one, i, tail);
  std::array<double, kSums> totals;
  for (size_t s = 0; s < kSums; ++s) {
    const auto all = hn::Add(hn::Add(sums[0][s], sums[1][s]), hn::Add(sums[2][s], sums[3][s]));
    totals[s] = hn::GetLane(hn::SumOfLanes(d, all)) + hn::GetLane(tail[s]);
  }
  return totals;
}

inline double SquaredDistance(const double* query, const float* row, size_t n) {
  return Sum<1>(n, [&](auto d, size_t i, auto* sums) HWY_ATTR {
    const auto difference = hn::Sub(hn::LoadU(d, query + i), LoadWide(d, row + i));
    sums[0] = hn::MulAdd(difference, difference, sums[0]);
  })[0];
}

inline Products InnerProducts(const double* query, const float* row, size_t n) {
  const auto totals = Sum<2>(n, [&](auto d, size_t i, auto* sums) HWY_ATTR {
    const auto x = LoadWide(d, row + i);
    sums[0] = hn::MulAdd(hn::LoadU(d, query + i), x, sums[0]);
    sums[1] = hn::MulAdd(x, x, sums[1]);
  });
  return {totals[0], totals[1]};
}

inline double Widen(const float* row, size_t n, double* out) {
  return Sum<1>(n, [&](auto d, size_t i, auto* sums) HWY_ATTR {
    const auto x = LoadWide(d, row + i);
    hn::StoreU(x, d, out + i);
    sums[0] = hn::MulAdd(x, x, sums[0]);
  })[0];
}

inline double Direction(const double* vector, double gain, const float* centre, size_t n,
                        float* out) {
  const double norm = std::sqrt(Sum<1>(n, [&](auto d, size_t i, auto* sums) HWY_ATTR {
    const auto x = hn::MulSub(hn::LoadU(d, vector + i), hn::Set(d, gain), LoadWide(d, centre + i));
    sums[0] = hn::MulAdd(x, x, sums[0]);
  })[0]);
  const double inverse = norm > 0 ? 1 / norm : 0;
  for (size_t i = 0; i < n; ++i) out[i] = (vector[i] * gain - centre[i]) * inverse;
  return norm;
}

// Each pass takes sums and differences of the two halves, and interleaves them. At a power of two,
// log2(n) passes are the Hadamard transform. At other lengths they are as orthogonal, and mix as
// well.
inline void Rotate(float* vector, const float* signs, size_t n, float* scratch) {
  static_assert(kRotationRounds % 2 == 0, "an even number of passes ends in `vector`");
  const hn::ScalableTag<float> d;
  const size_t passes = std::bit_width(n - 1);
  const float gain = std::sqrt(1.0F / static_cast<float>(size_t{1} << passes));
  for (size_t round = 0; round < kRotationRounds; ++round, signs += n) {
    for (size_t i = 0; i < n; ++i) vector[i] *= signs[i] * gain;
    for (size_t pass = 0; pass < passes; ++pass) {
      for (size_t i = 0; i < n / 2; i += hn::Lanes(d)) {
        const auto a = hn::LoadU(d, vector + i);
        const auto b = hn::LoadU(d, vector + n / 2 + i);
        hn::StoreInterleaved2(hn::Add(a, b), hn::Sub(a, b), d, scratch + 2 * i);
      }
      std::swap(vector, scratch);
    }
  }
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
