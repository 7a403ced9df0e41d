// What a collection has seen of its searches since the engine opened.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "core/model/search.h"

namespace sixhop {

struct Histogram {
  // Ascending, and the same for every collection. Bucket i holds the values above bound i - 1, up
  // to and including bound i.
  std::vector<double> upper_bounds;
  std::vector<uint64_t> counts;  // Not cumulative. One more than the bounds: the last has no bound.
  double sum = 0;

  uint64_t count() const { return std::accumulate(counts.begin(), counts.end(), uint64_t{0}); }
};

// Each query of a batch counts as a search. The engine's own measurements do not count.
struct SearchStatistics {
  std::array<uint64_t, kPlanCount> plan_counts{};  // Indexed by Plan.
  Histogram distance_counts;                       // Of every search.
  Histogram relative_contrast;  // Of the searches that asked for diagnostics or were audited.

  // The audit answers a sample of the searches that run at a target again, exactly.
  uint64_t audited_count = 0;
  // The mean recall of the latest audited searches, and the mean of their targets. Both are absent
  // before the first.
  std::optional<double> measured_recall;
  std::optional<double> audited_target_recall;
};

}  // namespace sixhop
