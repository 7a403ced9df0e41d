#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>

namespace sixhop::server {

// The length of a queue, and how long a new task would wait in it, going by the latest tasks.
// Thread-safe and lock-free. Threads that record at the same moment may lose a sample.
class WaitEstimate {
 public:
  using Duration = std::chrono::steady_clock::duration;

  void SetLength(size_t tasks) { length_.store(tasks, std::memory_order_relaxed); }
  // `elapsed` is divided by the number of tasks that ran at once.
  void RecordTask(Duration elapsed) {
    const Duration mean = mean_.load(std::memory_order_relaxed);
    mean_.store(mean + (elapsed - mean) / kRememberedTasks, std::memory_order_relaxed);
  }

  size_t length() const { return length_.load(std::memory_order_relaxed); }
  Duration wait() const {
    return mean_.load(std::memory_order_relaxed) * static_cast<Duration::rep>(length());
  }

 private:
  static constexpr Duration::rep kRememberedTasks = 64;

  std::atomic<size_t> length_ = 0;
  std::atomic<Duration> mean_{};
};

}  // namespace sixhop::server
