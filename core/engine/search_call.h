#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <vector>

#include "core/engine/collection.h"
#include "core/engine/shard.h"
#include "core/model/search.h"

namespace sixhop {

// The searches of one call: one state of the shard, one filter and one limit on the reply.
class SearchCall {
 public:
  // The arguments must outlive it.
  SearchCall(const SearchOptions& options, const Cancellation& cancellation, Pace pace = Pace::kAny)
      : options_(options), cancellation_(cancellation), pace_(pace) {}

  // Checks the options, waits for the load, takes the newest state and evaluates the filter. With
  // `stored_id`, it also finds that point, and leaves it out of the matches. The shard must outlive
  // the call.
  absl::Status Begin(Shard& shard, const std::string_view* stored_id = nullptr);
  std::span<const float> stored_vector() { return view().vectors.original(excluded_, buffer_); }
  SearchSpace space() const { return selection_.space(excluded_); }

  // The queries are valid. These searches count in the shard's statistics, and may be audited.
  // Thread-safe.
  absl::StatusOr<SearchResult> Search(std::span<const float> query);
  // The queries lie one after the other. Idle engine threads share the work.
  absl::StatusOr<std::vector<SearchResult>> SearchBatch(std::span<const float> queries);

  // For measurements, which do not count: the neighbours alone, valid until this thread's next
  // search. `options` has the call's filter. Neither they nor the walk have the slot `excluded`.
  // Thread-safe.
  absl::StatusOr<std::span<const Neighbour>> Nearest(std::span<const float> query,
                                                     const SearchOptions& options, Slot excluded,
                                                     Diagnostics& diagnostics) const;

 private:
  const View& view() const { return selection_.view(); }
  // One more hit shows whether k cut the answer short.
  uint32_t wanted() const {
    return options_.k + static_cast<uint32_t>(options_.max_distance.has_value());
  }
  // Answers exact queries together.
  absl::Status SearchTogether(std::span<const float> queries, std::span<SearchResult> results);
  // Follows this thread's search, which found `nearest`.
  std::optional<double> Contrast(const SearchSpace& space,
                                 std::span<const Neighbour> nearest) const;
  // Reads the hits, and counts the search.
  absl::Status Finish(std::span<const Neighbour> nearest, SearchResult& result);

  const SearchOptions& options_;
  const Cancellation& cancellation_;
  const Pace pace_;
  Shard* shard_ = nullptr;
  VectorSelection selection_;
  Slot excluded_ = kNoSlot;
  std::vector<float> buffer_;
  Advice advice_;
  std::shared_ptr<const Moments> moments_;
  std::atomic<size_t> reply_bytes_ = 0;
};

}  // namespace sixhop
