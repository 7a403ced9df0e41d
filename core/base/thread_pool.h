#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace sixhop {

using Clock = std::chrono::steady_clock;

// The cores that the process may run on, or fewer under a container's CPU quota.
size_t UsableCores();

// Threads for background work. They run at a lower priority, which lets calls go first and still
// leaves the work a share of a busy core. Thread-safe.
class ThreadPool {
 public:
  // 0 threads means one for each core that the process may use.
  explicit ThreadPool(size_t threads);
  ~ThreadPool() { Stop(); }

  size_t size() const { return size_; }

  // Waits for the running tasks, and drops the others and all later ones.
  void Stop();

  // Tasks start in order of time.
  void Submit(std::function<void()> task, Clock::time_point not_before = Clock::now());

  // Calls `work` for each index below `count`, `grain` indexes at a time, on the calling thread
  // and on the threads that are idle. Returns when all calls have. The calling thread runs `first`
  // before it joins in.
  void ParallelFor(size_t count, size_t grain, const std::function<void(size_t)>& work,
                   const std::function<void()>& first = nullptr);

 private:
  void Run();

  const size_t size_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards the members below.
  std::condition_variable changed_;
  std::multimap<Clock::time_point, std::function<void()>> tasks_;
  bool stopped_ = false;
};

}  // namespace sixhop
