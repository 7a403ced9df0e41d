#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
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
  struct Task {
    TaskBytes bytes;
    std::function<void()> run;
  };

  void Work();
  bool CanStartNext() const;  // Requires mutex_.

  const PoolLimits limits_;
  WaitEstimate queue_{limits_.max_threads};

  std::mutex mutex_;  // Guards the members below.
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  size_t waiting_bytes_ = 0;
  size_t running_bytes_ = 0;
  size_t idle_threads_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace sixhop::server
