#include "core/simd/hashing.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/hashing.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/random.h"

HWY_BEFORE_NAMESPACE();
namespace sixhop::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A weight is 52 coin tosses plus a uniform fraction: all but normal, from integers alone.
// Highway 1.0 cannot multiply 64-bit lanes on every target, so the compiler vectorises this loop.
void AddWeights(uint64_t key, size_t first_bit, size_t count, double value, double* sums) {
  constexpr uint64_t kSplitMixStep = 0x9E3779B97F4A7C15;
  constexpr double kMean = 26 * 4096 + 2047.5;
  Random random(key + first_bit * kSplitMixStep);
  for (size_t j = 0; j < count; ++j) {
    const uint64_t bits = random.Next();
    const int64_t tosses = __builtin_popcountll(bits >> 12);
    sums[j] += value * (static_cast<double>(tosses << 12 | int64_t(bits & 4095)) - kMean);
  }
}

void Project(const float* const* rows, size_t n, const double* panel, double* sums) {
  const hn::ScalableTag<double> d;
  // As many sums as the registers hold.
  constexpr size_t kVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
  for (size_t j = 0; j < kPanelBits; j += kVectors * hn::Lanes(d)) {
    hn::Vec<decltype(d)> totals[kPanelRows][kVectors];
    for (auto& row : totals) {
      for (auto& total : row) total = hn::Zero(d);
    }
    for (size_t i = 0; i < n; ++i) {
      for (size_t r = 0; r < kPanelRows; ++r) {
        const auto value = hn::Set(d, rows[r][i]);
        for (size_t v = 0; v < kVectors; ++v) {
          const auto weights = hn::LoadU(d, panel + i * kPanelBits + j + v * hn::Lanes(d));
          totals[r][v] = hn::MulAdd(value, weights, totals[r][v]);
        }
      }
    }
    for (size_t r = 0; r < kPanelRows; ++r) {
      for (size_t v = 0; v < kVectors; ++v) {
        hn::StoreU(totals[r][v], d, sums + r * kPanelBits + j + v * hn::Lanes(d));
      }
    }
  }
}

void Stripe(const float* values, float gain, const float* offsets, uint64_t* signature) {
  constexpr size_t kLanes = kSignatureBits / 32;
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::RebindToUnsigned<decltype(d)> words;
  uint32_t halves[kLanes];
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
    auto bits = hn::Zero(words);
    for (size_t i = lane; i < kSignatureBits; i += kLanes) {
      const auto stripe = hn::NearestInt(
          hn::MulAdd(hn::LoadU(d, values + i), hn::Set(d, gain), hn::LoadU(d, offsets + i)));
      bits = hn::Or(hn::ShiftLeft<1>(bits), hn::BitCast(words, hn::And(stripe, hn::Set(ints, 1))));
    }
    hn::StoreU(bits, words, halves + lane);
  }
  std::memcpy(signature, halves, sizeof(halves));
}

// One word of the DigitSet in which two signatures differ, from four words of their differing bits.
template <class V>
HWY_INLINE V UnequalDigits(const V* flips) {
  const hn::DFromV<V> d;
  V digits = hn::Zero(d);
  for (size_t w = kDigitBits; w-- > 0;) {
    const V twos = hn::Or(flips[w], hn::ShiftRight<1>(flips[w]));
    const V fours = hn::Or(twos, hn::ShiftRight<2>(twos));
    digits = hn::Or(hn::ShiftLeft<1>(digits), hn::And(fours, hn::Set(d, 0x1111111111111111)));
  }
  return digits;
}

// Those of the lanes that agree in the last of the bands alone.
template <class V, class Mask>
HWY_INLINE Mask InLastBandAlone(Mask lanes, const V* flips, std::span<const DigitSet> bands) {
  // A branch for every band would cost more in wrong guesses than it saves.
  constexpr size_t kBandsPerBranch = 16;
  const hn::DFromV<V> d;
  const V low = UnequalDigits(flips);
  const V high = UnequalDigits(flips + kDigitBits);
  const auto agree = [&](const DigitSet& band) HWY_ATTR {
    return hn::Eq(hn::Zero(d), hn::Or(hn::And(low, hn::Set(d, band.words[0])),
                                      hn::And(high, hn::Set(d, band.words[1]))));
  };
  lanes = hn::And(lanes, agree(bands.back()));
  for (size_t band = 0; band + 1 < bands.size() && !hn::AllFalse(d, lanes);) {
    const size_t end = std::min(band + kBandsPerBranch, bands.size() - 1);
    for (; band < end; ++band) lanes = hn::AndNot(agree(bands[band]), lanes);
  }
  return lanes;
}

size_t Match(const SignatureTile& tile, size_t rows, uint32_t max_flips,
             std::span<const DigitSet> bands, SignatureTile::Match* HWY_RESTRICT matches) {
  const hn::ScalableTag<uint64_t> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const auto limit = hn::Set(ints, int64_t{max_flips} + 1);
  size_t count = 0;
  for (size_t row = 0; row < rows; ++row) {
    const auto [begin, end] = tile.partners[row];
    hn::Vec<decltype(d)> own[kSignatureWords];
    for (size_t w = 0; w < kSignatureWords; ++w) own[w] = hn::Set(d, tile.words[w][row]);
    for (size_t at = begin; at < end; at += hn::Lanes(d)) {
      hn::Vec<decltype(d)> flips[kSignatureWords];
      auto total = hn::Zero(d);
      for (size_t w = 0; w < kSignatureWords; ++w) {
        flips[w] = hn::Xor(own[w], hn::LoadU(d, tile.words[w] + at));
        total = hn::Add(total, hn::PopulationCount(flips[w]));
      }
      const auto near = hn::RebindMask(d, hn::Lt(hn::BitCast(ints, total), limit));
      if (HWY_LIKELY(hn::AllFalse(d, near))) continue;
      const auto same = hn::Eq(hn::LoadU(d, tile.tags + at), hn::Set(d, tile.tags[row]));
      const auto partners = hn::AndNot(same, hn::And(near, hn::FirstN(d, end - at)));
      uint8_t lanes[8];
      hn::StoreMaskBits(d, InLastBandAlone(partners, flips, bands), lanes);
      for (unsigned rest = lanes[0]; rest != 0; rest &= rest - 1) {
        matches[count++] = {static_cast<uint16_t>(row),
                            static_cast<uint16_t>(at + std::countr_zero(rest))};
      }
    }
  }
  return count;
}

}  // namespace

const HashingKernels* HashingTable() {
  static constexpr HashingKernels kKernels = {
      .add_weights = AddWeights, .project = Project, .stripe = Stripe, .match = Match};
  return &kKernels;
}

}  // namespace sixhop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sixhop::simd {

HWY_EXPORT(HashingTable);

std::vector<const HashingKernels*> SupportedHashingKernels() {
  std::vector<const HashingKernels*> tables;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    tables.push_back(HWY_DISPATCH_TABLE(HashingTable)[chosen.GetIndex()]());
  }
  return tables;
}

}  // namespace sixhop::simd
#endif
