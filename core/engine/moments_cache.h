#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "core/diagnostics/contrast_sample.h"
#include "core/engine/view.h"

namespace sixhop {

// The moments of a shard's vectors, and of the matches of the filters that searches with
// diagnostics keep using. The empty filter stands for none. Thread-safe.
class MomentsCache {
 public:
  // A sample for a filter takes about as long as it saves in this many searches.
  static constexpr uint32_t kSearchesPerFilterSample = 256;

  // The callback says that moments are wanted.
  explicit MomentsCache(std::function<void()> on_wanted) : on_wanted_(std::move(on_wanted)) {}

  // For searches. Null if none describe the filter's matches in this view.
  std::shared_ptr<const Moments> Find(const View& view, std::string_view filter, uint64_t matches);

  // For the calibrator: the filter to sample next, until its moments, or null, are published.
  std::optional<std::string> wanted() const;
  void Publish(const View& view, std::string_view filter, std::shared_ptr<const Moments> moments);

 private:
  struct Entry {
    std::shared_ptr<const Moments> moments;
    uint64_t writes = 0;  // When they were sampled.
    uint32_t misses = 0;  // Since they were last wanted.
  };

  Entry& EntryOf(std::string_view filter);

  const std::function<void()> on_wanted_;

  mutable std::mutex mutex_;  // Guards the members below.
  Entry unfiltered_;
  std::map<size_t, Entry> filtered_;  // By a hash of the filter.
  std::optional<std::string> wanted_;
};

}  // namespace sixhop
