// The kernel on sorted keys. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_KEYS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_KEYS_INL_H_
#undef SIXHOP_SIMD_KEYS_INL_H_
#else
#define SIXHOP_SIMD_KEYS_INL_H_
#endif

#include <hwy/highway.h>

#include "core/simd/bytes-inl.h"
#include "core/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

// Each key becomes the median of itself, the one before it and the new one. From the top down, with
// no branch that depends on the rank until a whole run of keys has been passed.
inline size_t InsertKey(int64_t* keys, size_t size, int64_t key) {
  constexpr size_t kRunKeys = 96;
  const hn::ScalableTag<int64_t> d;
  const size_t lanes = hn::Lanes(d);
  const auto added = hn::Set(d, key);
  const auto up = hn::IndicesFromVec(d, hn::And(hn::Iota(d, -1), hn::Set(d, lanes - 1)));
  int64_t* at = keys + size / lanes * lanes;
  auto held = hn::IfThenElse(hn::FirstN(d, size % lanes), hn::Load(d, at), added);
  auto rotated = hn::TableLookupLanes(held, up);
  size_t rank = size;
  do {
    for (const int64_t* last = at - std::min<size_t>(at - keys, kRunKeys); at >= last;
         at -= lanes) {
      const auto below = hn::Load(d, at - lanes);
      const auto rotated_below = hn::TableLookupLanes(below, up);
      const auto before = hn::IfThenElse(hn::FirstN(d, 1), rotated_below, rotated);
      const auto moves = hn::Gt(held, added);
      const auto raised = hn::Max(before, added);
      rank -= hn::CountTrue(d, moves);
      hn::Store(hn::IfThenElse(hn::Lt(held, added), held, raised), d, at);
      held = below;
      rotated = rotated_below;
    }
  } while (at >= keys && at[lanes - 1] > key);
  return rank;
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
