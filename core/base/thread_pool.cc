#include "core/base/thread_pool.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/base/control_groups.h"

namespace sixhop {
namespace {

// Against one busy thread of normal priority, this leaves a quarter of the core.
constexpr int kBackgroundNiceness = 5;

// Helpers may start after the loop has ended, so they share this and touch `work` only while they
// hold indexes.
struct Loop {
  void Help() {
    for (size_t begin = 0; (begin = next.fetch_add(grain)) < count;) {
      const size_t end = std::min(begin + grain, count);
      for (size_t i = begin; i < end; ++i) (*work)(i);
      if (done.fetch_add(end - begin) + end - begin == count) done.notify_one();
    }
  }

  size_t count = 0;
  size_t grain = 0;
  const std::function<void(size_t)>* work = nullptr;
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
};

}  // namespace

size_t UsableCores() {
  // More threads would spend a period's quota early, and then all would stall until the next.
  static const uint64_t quota = GroupCores();
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof(cores), &cores) == 0;
  return std::min<uint64_t>(quota, known ? CPU_COUNT(&cores) : std::thread::hardware_concurrency());
}

ThreadPool::ThreadPool(size_t threads) : size_(threads > 0 ? threads : UsableCores()) {
  for (size_t i = 0; i < size_; ++i) threads_.emplace_back([this] { Run(); });
}

void ThreadPool::Stop() {
  decltype(tasks_) dropped;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    dropped.swap(tasks_);
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void ThreadPool::Submit(std::function<void()> task, Clock::time_point not_before) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    tasks_.emplace(not_before, std::move(task));
  }
  changed_.notify_one();
}

void ThreadPool::ParallelFor(size_t count, size_t grain, const std::function<void(size_t)>& work,
                             const std::function<void()>& first) {
  const auto loop = std::make_shared<Loop>(count, grain, &work);
  const size_t parts = std::min(size_, (count + grain - 1) / grain);
  for (size_t i = 1; i < parts; ++i) Submit([loop] { loop->Help(); });
  if (first) first();
  loop->Help();
  for (size_t done = 0; (done = loop->done.load()) < count;) loop->done.wait(done);
}

void ThreadPool::Run() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kBackgroundNiceness);
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (tasks_.empty()) {
      changed_.wait(lock);
    } else if (const Clock::time_point due = tasks_.begin()->first; due > Clock::now()) {
      changed_.wait_until(lock, due);
    } else {
      std::function<void()> task = std::move(tasks_.extract(tasks_.begin()).mapped());
      // This thread may have been the only one waiting for a later task's time.
      if (!tasks_.empty()) changed_.notify_one();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }
}

}  // namespace sixhop
