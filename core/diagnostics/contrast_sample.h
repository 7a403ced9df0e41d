// The mean distance from a query to the matches, for its relative contrast. Not for dot.
#pragma once

#include <vector>

#include "core/search/searcher.h"

namespace sixhop {

// What a large sample of a collection says of the mean score of any query.
struct Moments {
  std::vector<float> mean;  // Of unit vectors, under cosine.
  double variance = 0;      // The mean squared distance from it.
};

absl::StatusOr<Moments> SampleMoments(const SearchSpace& space);

// Scores a sample of the matches until the standard error is about 1%. `scorer` is aimed at the
// query, and the space has at least one match. `moments` may be null. If they describe the matches,
// a few dozen scores are enough.
double EstimateMeanDistance(const SearchSpace& space, const Moments* moments, Scorer& scorer);

}  // namespace sixhop
