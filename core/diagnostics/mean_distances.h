// The exact mean distance from a query to all matches.
#pragma once

#include <span>
#include <vector>

#include "core/diagnostics/workbench.h"

namespace sixhop {

// The cosine distance is linear in the unit vectors, so one pass over the matches serves every
// query. Under l2, each call of Of takes a pass. Thread-safe.
class MeanDistances {
 public:
  // The workbench has a match, and must outlive the result.
  static absl::StatusOr<MeanDistances> Prepare(const Workbench& bench);

  // For each of the queries, which lie one after the other. Not under dot.
  absl::StatusOr<std::vector<double>> Of(std::span<const float> queries) const;

 private:
  explicit MeanDistances(const Workbench& bench)
      : bench_(bench), slots_(bench.space.matches.slots->Members()) {}

  absl::Status FindMeanDirection();

  const Workbench& bench_;
  std::vector<Slot> slots_;
  std::vector<double> mean_direction_;  // Under cosine, the mean of the unit vectors.
};

}  // namespace sixhop
