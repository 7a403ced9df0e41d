// The kernels on blocks of sketches. Highway includes this once for each target.
#if defined(SIXHOP_SIMD_SKETCHES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SIXHOP_SIMD_SKETCHES_INL_H_
#undef SIXHOP_SIMD_SKETCHES_INL_H_
#else
#define SIXHOP_SIMD_SKETCHES_INL_H_
#endif

#include <hwy/highway.h>

#include "core/simd/bytes-inl.h"
#include "core/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {

inline SketchSums Sketch(ScaledCode from, ScaledCode to, size_t n, size_t bits, uint8_t* signs) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const auto coordinates = [&](ScaledCode code, size_t byte, int shift) HWY_ATTR {
    const auto halves = hn::PromoteTo(ints, hn::LoadU(bytes, code.code + byte));
    const auto levels = hn::And(hn::ShiftRightSame(halves, shift), hn::Set(ints, 15));
    return hn::MulSub(hn::ConvertTo(d, levels), hn::Set(d, code.scale),
                      hn::Set(d, 7.5F * code.scale));
  };
  auto squares = hn::Zero(d);
  auto along_from = hn::Zero(d);
  auto absolutes = hn::Zero(d);
  auto signs_from = hn::Zero(d);
  for (size_t i = 0; i < n; i += kBlockBytes) {
    uint64_t negative = 0;
    SIXHOP_UNROLLED for (size_t j = 0; j < kBlockBytes; j += hn::Lanes(d)) {
      const size_t byte = i / kBlockCoordinates * kBlockBytes + j;
      const int shift = i % kBlockCoordinates == 0 ? 0 : 4;
      const auto start = coordinates(from, byte, shift);
      const auto edge = hn::Sub(coordinates(to, byte, shift), start);
      squares = hn::MulAdd(edge, edge, squares);
      along_from = hn::MulAdd(edge, start, along_from);
      if (i >= bits) continue;
      const auto is_negative = hn::Lt(edge, hn::Zero(d));
      absolutes = hn::Add(absolutes, hn::Abs(edge));
      signs_from = hn::Add(signs_from, hn::IfThenElse(is_negative, hn::Neg(start), start));
      negative |= MaskBits(d, is_negative) << j;
    }
    for (size_t j = 0; i < bits && j < 8; ++j)
      signs[(i / 8 + j) * kSketchLanes] = negative >> 8 * j;
  }
  const auto total = [&](auto sums) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(d, sums)); };
  return {total(squares), total(along_from), total(absolutes), total(signs_from)};
}

// A table holds, for each pattern of four signs, their product with four coordinates, in 7 bits, so
// that two entries add up within a byte. The tables of the signs' low halves come first.
inline float Tabulate(const float* vector, size_t bits, uint8_t* tables) {
  const hn::CappedTag<float, kSketchLanes> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  float peak = 0;
  for (const float* x = vector; x < vector + bits; x += 4) {
    peak = std::max(peak, std::abs(x[0]) + std::abs(x[1]) + (std::abs(x[2]) + std::abs(x[3])));
  }
  const float gain = peak > 0 ? 63 / peak : 0;
  for (size_t pattern = 0; pattern < 16; pattern += hn::Lanes(d)) {
    hn::Vec<decltype(d)> signs[4];
    for (int bit = 0; bit < 4; ++bit) {
      const auto set = hn::TestBit(hn::Iota(ints, pattern), hn::Set(ints, 1 << bit));
      signs[bit] = hn::IfThenElse(hn::RebindMask(d, set), hn::Set(d, -gain), hn::Set(d, gain));
    }
    for (size_t table = 0; table < bits / 4; ++table) {
      auto entries = hn::Set(d, 64);
      for (int bit = 0; bit < 4; ++bit) {
        entries = hn::MulAdd(signs[bit], hn::Set(d, vector[4 * table + bit]), entries);
      }
      hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(entries)), bytes,
                 tables + table % 2 * 2 * bits + table / 2 * 16 + pattern);
    }
  }
  return peak / 63;
}

// A lane may be rewritten meanwhile. That can only spoil its own estimate, which decides nothing
// but whether a code is looked at.
__attribute__((no_sanitize("thread"))) inline uint32_t Screen(const SketchQuery& query,
                                                              const uint8_t* block, float allowance,
                                                              float limit) {
  const hn::ScalableTag<uint8_t> du;
  const hn::ScalableTag<uint16_t> pairs;
  const uint8_t* signs = block + kSketchFactorBytes;
  const size_t size = 2 * query.bits;
  auto both = hn::Zero(pairs);
  auto odd = hn::Zero(pairs);
  for (size_t i = 0; i < size; i += hn::Lanes(du)) {
    const Unsigned patterns = hn::LoadU(du, signs + i);
    const Unsigned low =
        hn::TableLookupBytes(hn::LoadU(du, query.tables + i), hn::And(patterns, hn::Set(du, 15)));
    const Unsigned high =
        hn::TableLookupBytes(hn::LoadU(du, query.tables + size + i), hn::ShiftRight<4>(patterns));
    const auto entries = hn::BitCast(pairs, hn::Add(low, high));
    both = hn::Add(both, entries);
    odd = hn::Add(odd, hn::ShiftRight<8>(entries));
  }
  uint16_t sums[kSketchLanes];
  const hn::Full128<uint16_t> eight;
  hn::StoreU(AddBlocks(hn::Sub(both, hn::ShiftLeft<8>(odd))), eight, sums);
  hn::StoreU(AddBlocks(odd), eight, sums + 8);

  const hn::CappedTag<float, 8> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Rebind<uint16_t, decltype(d)> narrow;
  const auto start = hn::Set(d, allowance - query.step * 16 * static_cast<float>(query.bits));
  uint32_t passed = 0;
  for (size_t lane = 0; lane < kSketchLanes; lane += hn::Lanes(d)) {
    const auto sum = hn::ConvertTo(d, hn::PromoteTo(ints, hn::LoadU(narrow, sums + lane)));
    const auto factors = hn::LoadU(ints, reinterpret_cast<const int32_t*>(block) + lane);
    const auto offset = hn::BitCast(d, hn::And(factors, hn::Set(ints, ~0xFFFF)));
    const auto slope = hn::BitCast(d, hn::ShiftLeft<16>(factors));
    const auto estimate = hn::MulAdd(hn::MulAdd(sum, hn::Set(d, query.step), start), slope, offset);
    passed |= MaskBits(d, hn::Not(hn::Gt(estimate, hn::Set(d, limit)))) << lane;
  }
  return passed;
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
