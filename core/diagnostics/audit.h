// Compares searches with their exact answers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/diagnostics/calibration.h"
#include "core/search/searcher.h"

namespace sixhop {

// The share of `truth` that was found. A hit as near as the last true one counts, so ties cost
// nothing. 1 if there was nothing to find.
double RecallOf(std::span<const Neighbour> found, std::span<const Neighbour> truth);

struct Question {
  // A stored vector as a stand-in for a new query: neither the answer nor the walk has its point.
  // The space has no filter.
  static Question OfStored(const SearchSpace& space, Slot slot, uint32_t k);

  std::vector<float> vector;
  Slot excluded = kNoSlot;
  std::optional<Hole> hole;          // For a stored vector.
  std::optional<EffortLevel> level;  // Asks for the recall at this level.
  bool climb = true;                 // Asks for the misses at every rung.
};

struct Finding {
  std::optional<double> recall;
  std::optional<Climb> climb;  // Absent, too, if the search scans at every rung.
  // Whether a stored point says little of new queries. A tight group, such as near-copies, is easy
  // to find from inside alone. Under dot, queries often point elsewhere than the stored vectors.
  bool doubtful = false;
};

// One finding for each question. Runs on the calling thread.
absl::StatusOr<std::vector<Finding>> Examine(const SearchSpace& space, uint32_t k,
                                             std::span<const Question> questions,
                                             const Cancellation& cancellation);

}  // namespace sixhop
