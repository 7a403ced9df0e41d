#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <mutex>

#include "core/base/thread_pool.h"

namespace sixhop {

// Keeps the measuring of all collections together to a share of the CPU. Thread-safe.
class AuditBudget {
 public:
  // `cores` is how much of a core the work may take on average, and above zero.
  explicit AuditBudget(double cores) : cores_(cores) {}

  // A time that has passed if work may begin now, and otherwise when to ask again.
  Clock::time_point Turn() {
    const std::lock_guard lock(mutex_);
    if (paid_until_ <= Clock::now()) return paid_until_;
    return last_turn_ = std::max(paid_until_, last_turn_ + kTurnSpacing);
  }

  // Runs `work`, and charges the CPU time that it takes on this thread. Returns that time.
  template <class Work>
  Clock::duration Charge(Work work) {
    const Clock::duration start = ThreadTime();
    work();
    const Clock::duration took = ThreadTime() - start;
    const std::lock_guard lock(mutex_);
    paid_until_ = std::max(paid_until_, Clock::now() - kMaxSavings) +
                  std::chrono::duration_cast<Clock::duration>(took / cores_);
    return took;
  }

 private:
  // The share of so much idle time may be spent at once.
  static constexpr std::chrono::seconds kMaxSavings{5};
  // Collections that wait do not all ask again at once.
  static constexpr std::chrono::milliseconds kTurnSpacing{10};

  static Clock::duration ThreadTime() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  const double cores_;
  std::mutex mutex_;  // Guards the members below.
  Clock::time_point paid_until_;
  Clock::time_point last_turn_;
};

}  // namespace sixhop
