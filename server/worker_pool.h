#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "server/wait_estimate.h"

namespace sixhop::server {

struct PoolLimits {
  size_t max_threads = 1;
  size_t max_waiting_tasks = 4'096;
  size_t max_waiting_bytes = size_t{512} << 20;
  // Further tasks wait, though threads are free. A larger task runs alone.
  size_t max_running_bytes = size_t{256} << 20;
  // At most this many tasks run that began in the last few milliseconds. A crowd of threads on
  // brief tasks gains nothing, and starves the network threads, which then cannot refuse calls in
  // time.
  size_t max_brief_tasks = std::numeric_limits<size_t>::max();
  int niceness = 0;  // Added to that of the thread that submits.
};

// The memory that a task holds.
struct TaskBytes {
  size_t waiting = 0;
  size_t running = waiting;
};

// Threads for calls that may block, started as they are needed. Thread-safe.
class WorkerPool {
 public:
  explicit WorkerPool(const PoolLimits& limits) : limits_(limits) {}
  // Runs the tasks that wait, and joins the threads.
  ~WorkerPool();

  // False if the queue is full.
  [[nodiscard]] bool Submit(TaskBytes bytes, std::function<void()> run);

  const WaitEstimate& queue() const { return queue_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Task {
    TaskBytes bytes;
    std::function<void()> run;
  };

  void Work();
  // These require mutex_.
  bool AwaitTurn(std::unique_lock<std::mutex>& lock);  // False when the thread should end.
  bool NextFits() const;
  bool HasTooManyBrief() const;
  bool NeedsThread() const;  // To start the next task, or to watch for the time when it may.

  const PoolLimits limits_;
  WaitEstimate queue_;

  std::mutex mutex_;  // Guards the members below.
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  size_t waiting_bytes_ = 0;
  size_t running_bytes_ = 0;
  std::vector<Clock::time_point> starts_;  // Of the running tasks, ascending.
  bool watching_ = false;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace sixhop::server
