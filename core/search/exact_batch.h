#pragma once

#include <span>
#include <vector>

#include "core/search/searcher.h"

namespace sixhop {

// With fewer queries than this, SearchExactly gains nothing over exact searches one by one.
inline constexpr size_t kMinExactBatchQueries = 2;
// It passes over the codes once for so many queries.
inline constexpr size_t kExactBatchQueries = 252;

// For each of the queries, which lie one after the other, exactly what an exact search would find.
// A matrix product over the codes rules out the vectors that cannot be near even at their worst
// error, and the others are measured. Runs on the calling thread, and adds its work to `counts`.
absl::StatusOr<std::vector<std::vector<Neighbour>>> SearchExactly(const SearchSpace& space,
                                                                  std::span<const float> queries,
                                                                  uint32_t k, float max_distance,
                                                                  const Cancellation& cancellation,
                                                                  Scorer::Counts* counts = nullptr);

}  // namespace sixhop
