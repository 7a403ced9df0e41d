#include "core/engine/moments_cache.h"

#include <cstdlib>

namespace sixhop {
namespace {

// Moments are renewed after writes that could have changed this share of the matches.
constexpr double kMaxChangedShare = 0.02;
// Fewer matches are their own sample.
constexpr uint64_t kMinMatches = 256;
constexpr size_t kMaxFilters = 64;

uint64_t WritesOf(const View& view, std::string_view filter) {
  return view.vector_changes + (filter.empty() ? 0 : view.stale_rows);
}

}  // namespace

std::shared_ptr<const Moments> MomentsCache::Find(const View& view, std::string_view filter,
                                                  uint64_t matches) {
  if (matches < kMinMatches) return nullptr;
  std::unique_lock lock(mutex_);
  Entry& entry = EntryOf(filter);
  // A search may hold a view from before the sample.
  const int64_t writes = std::abs(static_cast<int64_t>(WritesOf(view, filter) - entry.writes));
  if (entry.moments != nullptr && writes <= kMaxChangedShare * matches) return entry.moments;
  if (wanted_ || (!filter.empty() && ++entry.misses < kSearchesPerFilterSample)) return nullptr;
  entry.misses = 0;
  wanted_ = filter;
  lock.unlock();
  on_wanted_();
  return nullptr;
}

std::optional<std::string> MomentsCache::wanted() const {
  const std::lock_guard lock(mutex_);
  return wanted_;
}

void MomentsCache::Publish(const View& view, std::string_view filter,
                           std::shared_ptr<const Moments> moments) {
  const std::lock_guard lock(mutex_);
  EntryOf(filter) = {std::move(moments), WritesOf(view, filter)};
  wanted_.reset();
}

MomentsCache::Entry& MomentsCache::EntryOf(std::string_view filter) {
  if (filter.empty()) return unfiltered_;
  const size_t hash = std::hash<std::string_view>()(filter);
  if (filtered_.size() == kMaxFilters && !filtered_.contains(hash)) filtered_.clear();
  return filtered_[hash];
}

}  // namespace sixhop
