#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/search/planner.h"

namespace sixhop {

// A live search, for the audit to repeat. It names no slot, so it holds no state of the shard.
struct SampledSearch {
  std::vector<float> query;
  std::string excluded_id;  // Empty for none.
  std::string filter;
  uint32_t k = 0;
  float target_recall = 0;
  EffortLevel level;
};

// Takes the searches that come while the audit has time for them. Thread-safe.
class SearchInbox {
 public:
  // Searches are gathered for this long, since many are cheaper to answer together.
  static constexpr std::chrono::milliseconds kGatherTime{200};
  static constexpr size_t kMaxSearches = 126;

  // `on_first` is told when the searches will be due.
  explicit SearchInbox(std::function<void(Clock::time_point)> on_first)
      : on_first_(std::move(on_first)) {}

  // Takes no lock, and is false for nearly all searches of a busy shard.
  bool open() const { return open_.load(std::memory_order_relaxed); }

  // The collection's size bounds the memory that the searches may take.
  void Offer(SampledSearch search, uint64_t vector_count) {
    std::unique_lock lock(mutex_);
    if (!open()) return;
    filter_bytes_ += search.filter.size();
    searches_.push_back(std::move(search));
    open_ = searches_.size() < std::min(room_, kMinSearches + vector_count / kVectorsPerSearch) &&
            filter_bytes_ < kMaxFilterBytes;
    if (due_) return;
    const Clock::time_point due = due_.emplace(Clock::now() + kGatherTime);
    lock.unlock();
    on_first_(due);
  }

  // Absent while it is empty.
  std::optional<Clock::time_point> due() const {
    const std::lock_guard lock(mutex_);
    return due_;
  }

  // Leaves it closed.
  std::vector<SampledSearch> Take() {
    const std::lock_guard lock(mutex_);
    open_ = false;
    due_.reset();
    filter_bytes_ = 0;
    return std::exchange(searches_, {});
  }

  void Open(size_t room) {
    const std::lock_guard lock(mutex_);
    room_ = room;
    open_ = true;
  }

 private:
  static constexpr size_t kMinSearches = 8;
  static constexpr size_t kVectorsPerSearch = 64;
  static constexpr size_t kMaxFilterBytes = size_t{1} << 20;

  const std::function<void(Clock::time_point)> on_first_;
  std::atomic<bool> open_ = true;

  mutable std::mutex mutex_;  // Guards the members below, and changes to open_.
  std::vector<SampledSearch> searches_;
  size_t room_ = kMaxSearches;
  size_t filter_bytes_ = 0;
  std::optional<Clock::time_point> due_;
};

}  // namespace sixhop
