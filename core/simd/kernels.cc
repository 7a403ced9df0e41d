#include "core/simd/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/simd/codes-inl.h"
#include "core/simd/floats-inl.h"
#include "core/simd/keys-inl.h"
#include "core/simd/sketches-inl.h"
#include "core/simd/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

const Kernels* Table() {
  static constexpr Kernels kKernels = {
      .target = HWY_TARGET == HWY_AVX3_DL ? "AVX-512 VNNI"
                : HWY_TARGET == HWY_AVX2  ? "AVX2"
                : HWY_TARGET == HWY_NEON  ? "NEON"
                                          : "portable",
      .squared_distance = SquaredDistance,
      .products = InnerProducts,
      .widen = Widen,
      .direction = Direction,
      .rotate = Rotate,
      .encode = Encode,
      .quantize = Quantize,
      .decode = Decode,
      .estimate = Estimate,
      .pack_bytes = PackBytes,
      .pack_code = PackCode,
      .multiply = Multiply,
      .nearest = Nearest,
      .within = Within,
      .sketch = Sketch,
      .tabulate = Tabulate,
      .screen = Screen,
      .insert_key = InsertKey,
  };
  return &kKernels;
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sixhop::simd {

HWY_EXPORT(Table);

std::vector<const Kernels*> SupportedKernels() {
  std::vector<const Kernels*> tables;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_EMU128) continue;
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    tables.push_back(HWY_DISPATCH_TABLE(Table)[chosen.GetIndex()]());
  }
  tables.push_back(N_EMU128::Table());
  return tables;
}

}  // namespace sixhop::simd
#endif
