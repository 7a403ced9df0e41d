// What measurements share: one state of a collection, queries, and their exact answers.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/diagnostics/measures.h"
#include "core/search/searcher.h"

namespace sixhop {

// Thread-safe.
struct Workbench {
  SearchSpace space;
  ThreadPool& threads;
  const Cancellation& cancellation;
  // Searches as a user's call would, with one slot left out, and without counting as a live query.
  // The hits are valid until the thread's next search.
  std::function<absl::StatusOr<std::span<const Neighbour>>(
      std::span<const float> query, const SearchOptions&, Slot excluded, Diagnostics&)>
      search;

  size_t dimension() const { return space.vectors.codebook().dimension(); }
  Metric metric() const { return space.vectors.codebook().metric(); }

  // Shares the indexes below `count` with idle threads. Stops at the first failure or cancellation.
  absl::Status ForEach(size_t count, const std::function<absl::Status(size_t)>& work) const;

  // Up to `count` matches in random order. They depend on the seed and the ids, not on the slots.
  std::vector<Slot> Sample(size_t count, uint64_t seed) const;

  // Appends a stored vector, scaled to unit length under cosine.
  void AppendPlace(Slot slot, std::vector<float>& places) const;
};

struct AnsweredQuery {
  std::vector<float> vector;
  Slot own = kNoSlot;              // The stored point that it is, which its answers leave out.
  std::vector<Neighbour> nearest;  // Exact.

  // The exact answer at `k`.
  std::span<const Neighbour> truth(size_t k) const {
    return std::span(nearest).first(std::min(k, nearest.size()));
  }
};

// Gives each query its `depth` nearest matches.
absl::Status FindNearest(const Workbench& bench, std::span<AnsweredQuery> queries, uint32_t depth);

// The given or sampled queries, each with its `depth` nearest matches.
absl::StatusOr<std::vector<AnsweredQuery>> AnswerQueries(const Workbench& bench,
                                                         const QuerySet& queries, uint32_t depth);

// Leaves a vector of zeros as it is.
void Normalise(std::span<float> vector);

}  // namespace sixhop
