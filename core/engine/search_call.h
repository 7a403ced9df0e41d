#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "core/engine/selection.h"
#include "core/model/search.h"

namespace sixhop {

// The searches of one call: one state of the shard, one filter and one limit on the reply.
class SearchCall {
 public:
  // The arguments must outlive it.
  SearchCall(const SearchOptions& options, const Cancellation& cancellation)
      : options_(options), cancellation_(cancellation) {}

  // Checks the options, takes the newest state and evaluates the filter. With `stored_id`, it also
  // finds that point, and leaves it out of the matches.
  absl::Status Begin(const Selecting& selecting, const std::string_view* stored_id = nullptr);
  std::span<const float> stored_vector() { return view().vectors.original(excluded_, buffer_); }

  // `query` is valid. Thread-safe.
  absl::StatusOr<SearchResult> Search(std::span<const float> query);

 private:
  const View& view() const { return *selection_.reading.view; }
  const Bitset& matches() const {
    return selection_.filtered ? *selection_.filtered : *view().searchable;
  }

  const SearchOptions& options_;
  const Cancellation& cancellation_;
  Selection selection_;
  Slot excluded_ = kNoSlot;
  std::vector<float> buffer_;
  uint64_t match_count_ = 0;
  std::atomic<size_t> reply_bytes_ = 0;
};

// See Collection::IsQuick.
bool IsQuickSearch(ShardMemory& memory, const SearchOptions& options);

}  // namespace sixhop
