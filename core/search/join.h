#pragma once

#include "core/base/thread_pool.h"
#include "core/model/duplicates.h"
#include "core/search/searcher.h"

namespace sixhop {

// Sends the sink each pair of a match of `first` and a match of `second` within the distance, or
// their groups, by the cheapest route that meets the target. Two spaces over one point table must
// be of one state. The options are valid, and the spaces agree in dimension and in a metric other
// than dot. The work runs on `threads`, and the calling thread waits for it and calls the sink.
absl::Status Join(const SearchSpace& first, const SearchSpace& second, const JoinOptions& options,
                  ThreadPool& threads, const JoinSink& sink, const Cancellation& cancellation);

// About the working memory of that join, by the route that takes the most.
size_t JoinMemoryBytes(const SearchSpace& first, const SearchSpace& second, size_t threads);

}  // namespace sixhop
