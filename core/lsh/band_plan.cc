#include "core/lsh/band_plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "core/lsh/signature.h"

namespace sixhop {
namespace {

using simd::kDigitBits;
using simd::kSignatureDigits;

constexpr double kBinsPerOctave = 16;
constexpr double kBinsWithinRadius = 64;

constexpr double kWidths[] = {2, 2.5, 3, 3.6, 4.3, 5, 6, 7, 8.5, 10, 13, 18, 28, 64};
constexpr uint32_t kMaxBandDigits = 8;
constexpr uint32_t kMaxBands = 1'024;

// The shares of the allowed misses that go to the bands and to the limit on flips. The rest is a
// margin, so that the pairs found meet the target even if all lie at the very radius.
constexpr double kBandMissShare = 0.6;
constexpr double kFlipMissShare = 0.1;

// Nanoseconds, measured with AVX-512.
constexpr double kSignCost = 400;
constexpr double kSignCostPerComponent = 1.5;
constexpr double kBucketCost = 16;  // For a point in a band.
constexpr double kCompareCost = 0.25;
constexpr double kMatchCost = 5;  // Each time that a pair passes the limit on flips.
constexpr double kExactCost = 30;
constexpr double kExactCostPerComponent = 0.6;

// The chance of each number of successes, from none to `trials`.
std::vector<double> Binomial(uint32_t trials, double chance) {
  std::vector<double> chances(trials + 1);
  double log_chance = trials * std::log1p(-chance);
  for (uint32_t k = 0; k <= trials; ++k) {
    chances[k] = std::exp(log_chance);
    if (k < trials) log_chance += std::log((trials - k) / (k + 1.0) * chance / (1 - chance));
  }
  return chances;
}

uint32_t MaxFlips(double flip_chance, double miss) {
  const std::vector<double> chances = Binomial(simd::kSignatureBits, flip_chance);
  uint32_t flips = simd::kSignatureBits;
  for (double tail = 0; flips > 0 && (tail += chances[flips]) <= miss;) --flips;
  return flips;
}

// All bands draw on one signature, so a pair with few equal digits is unlucky in all of them. The
// result is above kMaxBands if no number will do.
uint32_t BandsNeeded(const std::vector<double>& equal_digits, uint32_t band_digits, double miss) {
  std::vector<double> log_band_miss(equal_digits.size());
  for (size_t equal = 0; equal < equal_digits.size(); ++equal) {
    double hit = 1;
    for (uint32_t i = 0; i < band_digits; ++i) {
      hit *= std::max(0.0, static_cast<double>(equal) - i) / (kSignatureDigits - i);
    }
    log_band_miss[equal] = std::log1p(-hit);
  }
  const auto counts = std::views::iota(1U, kMaxBands + 2);
  const auto too_few = [&](uint32_t bands) {
    double total = 0;
    for (size_t equal = 0; equal < equal_digits.size(); ++equal) {
      total += equal_digits[equal] * std::exp(bands * log_band_miss[equal]);
    }
    return bands <= kMaxBands && total > miss;
  };
  return *std::ranges::partition_point(counts, too_few);
}

double BandCost(const BandProblem& problem, const BandPlan& plan) {
  const double exact_cost = kExactCost + kExactCostPerComponent * problem.dimension;
  double cost = kBucketCost * problem.points * plan.bands;
  for (size_t bin = 0; bin < PairHistogram::kBins; ++bin) {
    const double pairs = problem.histogram.pairs(bin);
    if (pairs == 0 || (problem.groups && PairHistogram::radii(bin) < 1)) continue;
    const double flip = FlipChance(PairHistogram::radii(bin) / plan.width);
    const double hit = std::pow(1 - flip, kDigitBits * plan.band_digits);
    const double mean = simd::kSignatureBits * flip;
    const double pass = std::erfc((mean - plan.max_flips) / std::sqrt(2 * mean * (1 - flip))) / 2;
    cost += pairs * plan.bands * hit * (kCompareCost + pass * kMatchCost);
    cost += pairs * (1 - std::pow(1 - hit, plan.bands)) * pass * exact_cost;
  }
  return cost;
}

}  // namespace

void PairHistogram::Add(double radii, double pairs) {
  const double bin = kBinsPerOctave * std::log2(radii) + kBinsWithinRadius;
  pairs_[static_cast<size_t>(std::clamp<double>(bin, 0, kBins - 1))] += pairs;
}

double PairHistogram::radii(size_t bin) {
  return std::exp2((bin + 0.5 - kBinsWithinRadius) / kBinsPerOctave);
}

double PairHistogram::PairsWithin(double limit) const {
  double total = 0;
  for (size_t bin = 0; bin < kBins && radii(bin) < limit; ++bin) total += pairs_[bin];
  return total;
}

std::optional<BandPlan> PlanBands(const BandProblem& problem) {
  const double miss = 1 - problem.target_recall;
  if (miss <= 0) return std::nullopt;
  std::optional<BandPlan> best;
  for (const double width : kWidths) {
    const double flip = FlipChance(1 / width);
    const std::vector<double> equal = Binomial(kSignatureDigits, std::pow(1 - flip, kDigitBits));
    BandPlan plan = {.width = width,
                     .max_flips = MaxFlips(flip, kFlipMissShare * miss),
                     .sign_nanoseconds =
                         problem.points * (kSignCost + kSignCostPerComponent * problem.dimension)};
    for (plan.band_digits = 1; plan.band_digits <= kMaxBandDigits; ++plan.band_digits) {
      plan.bands = BandsNeeded(equal, plan.band_digits, kBandMissShare * miss);
      if (plan.bands > kMaxBands) break;
      plan.band_nanoseconds = BandCost(problem, plan);
      if (!best || plan.nanoseconds() < best->nanoseconds()) best = plan;
    }
  }
  return best;
}

}  // namespace sixhop
