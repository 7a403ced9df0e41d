// Chooses the stripes, bits and bands of a join. Pure functions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace sixhop {

// How many of a join's pairs lie at each distance, in units of its radius.
class PairHistogram {
 public:
  static constexpr size_t kBins = 192;

  void Add(double radii, double pairs);

  double pairs(size_t bin) const { return pairs_[bin]; }
  // The middle of a bin. One radius is the edge between two.
  static double radii(size_t bin);
  double PairsWithin(double radii) const;

 private:
  std::array<double, kBins> pairs_{};
};

struct BandPlan {
  double width = 0;  // Of a stripe, in radii.
  uint32_t band_digits = 0;
  uint32_t bands = 0;
  // Two points that share a band are a candidate if their signatures differ in at most this.
  uint32_t max_flips = 0;
  // Estimates of the time to sign the points, and of the rest.
  double sign_nanoseconds = 0;
  double band_nanoseconds = 0;

  double nanoseconds() const { return sign_nanoseconds + band_nanoseconds; }
};

struct BandProblem {
  const PairHistogram& histogram;
  uint64_t points = 0;
  size_t dimension = 0;
  double target_recall = 0;
  bool groups = false;  // Pairs within a known group need no comparison.
};

// The cheapest plan under which a pair one radius apart becomes a candidate with a chance of at
// least target_recall. Nearer pairs have a better one. Nothing if no plan reaches the target.
std::optional<BandPlan> PlanBands(const BandProblem& problem);

}  // namespace sixhop
