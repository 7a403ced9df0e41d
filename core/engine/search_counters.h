#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/model/statistics.h"

namespace sixhop {

// A shard's SearchStatistics while they grow. Thread-safe, and searches take no lock.
class SearchCounters {
 public:
  void CountSearch(const Diagnostics& diagnostics) {
    plans_[static_cast<size_t>(diagnostics.plan)].fetch_add(1, std::memory_order_relaxed);
    distances_.Add(diagnostics.distance_count());
  }
  void CountContrast(double contrast) { contrasts_.Add(contrast); }

  void CountAudit(double recall, double target_recall) {
    const std::lock_guard lock(mutex_);
    const double weight = 1.0 / std::min(++audited_count_, kRecentAudits);
    recall_ += weight * (recall - recall_);
    target_recall_ += weight * (target_recall - target_recall_);
  }

  SearchStatistics Read() const {
    SearchStatistics statistics = {.distance_counts = distances_.Read(),
                                   .relative_contrast = contrasts_.Read()};
    std::copy(plans_.begin(), plans_.end(), statistics.plan_counts.begin());
    const std::lock_guard lock(mutex_);
    statistics.audited_count = audited_count_;
    if (audited_count_ == 0) return statistics;
    statistics.measured_recall = recall_;
    statistics.audited_target_recall = target_recall_;
    return statistics;
  }

 private:
  // An audited search's weight in the means falls to 1 / e after so many more.
  static constexpr uint64_t kRecentAudits = 500;
  static constexpr std::array<uint64_t, 16> kDistanceBounds = {
      100,    200,     500,     1'000,   2'000,     5'000,     10'000,    20'000,
      50'000, 100'000, 200'000, 500'000, 1'000'000, 2'000'000, 5'000'000, 10'000'000};
  static constexpr std::array<double, 14> kContrastBounds = {1.05, 1.1, 1.2, 1.3, 1.5, 1.75, 2,
                                                             2.5,  3,   4,   5,   7,   10,   20};

  template <class Value, const auto& kBounds>
  class Buckets {
   public:
    void Add(Value value) {
      const size_t bucket = std::ranges::lower_bound(kBounds, value) - kBounds.begin();
      counts_[bucket].fetch_add(1, std::memory_order_relaxed);
      sum_.fetch_add(value, std::memory_order_relaxed);
    }
    Histogram Read() const {
      return {{kBounds.begin(), kBounds.end()},
              {counts_.begin(), counts_.end()},
              static_cast<double>(sum_.load())};
    }

   private:
    std::atomic<Value> sum_ = 0;
    std::array<std::atomic<uint64_t>, kBounds.size() + 1> counts_{};
  };

  std::array<std::atomic<uint64_t>, kPlanCount> plans_{};
  Buckets<uint64_t, kDistanceBounds> distances_;
  Buckets<double, kContrastBounds> contrasts_;

  mutable std::mutex mutex_;  // Guards the members below.
  uint64_t audited_count_ = 0;
  double recall_ = 0;
  double target_recall_ = 0;
};

}  // namespace sixhop
