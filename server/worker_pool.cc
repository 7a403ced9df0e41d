#include "server/worker_pool.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace sixhop::server {
namespace {

// A task that has run for longer no longer counts as brief.
constexpr std::chrono::milliseconds kMaxBriefTime{5};

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool WorkerPool::Submit(TaskBytes bytes, std::function<void()> run) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= limits_.max_waiting_tasks ||
      waiting_bytes_ + bytes.waiting > limits_.max_waiting_bytes) {
    return false;
  }
  waiting_.push_back({bytes, std::move(run)});
  waiting_bytes_ += bytes.waiting;
  queue_.SetLength(waiting_.size());
  if (waiting_.size() + starts_.size() > threads_.size() && threads_.size() < limits_.max_threads) {
    threads_.emplace_back([this] { Work(); });
  }
  const bool wake = NeedsThread();
  lock.unlock();
  if (wake) changed_.notify_one();
  return true;
}

bool WorkerPool::NextFits() const {
  return !waiting_.empty() &&
         (running_bytes_ == 0 ||
          running_bytes_ + waiting_.front().bytes.running <= limits_.max_running_bytes);
}

bool WorkerPool::HasTooManyBrief() const {
  if (stopping_ || starts_.size() < limits_.max_brief_tasks) return false;
  return starts_[starts_.size() - limits_.max_brief_tasks] > Clock::now() - kMaxBriefTime;
}

bool WorkerPool::NeedsThread() const { return NextFits() && !(watching_ && HasTooManyBrief()); }

bool WorkerPool::AwaitTurn(std::unique_lock<std::mutex>& lock) {
  while (!NextFits() || HasTooManyBrief()) {
    // The threads that still run take the tasks that are left.
    if (stopping_) return false;
    if (NeedsThread()) {
      watching_ = true;
      changed_.wait_for(lock, kMaxBriefTime);
      watching_ = false;
    } else {
      changed_.wait(lock);
    }
  }
  return true;
}

void WorkerPool::Work() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + limits_.niceness);
  std::unique_lock lock(mutex_);
  while (AwaitTurn(lock)) {
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    queue_.SetLength(waiting_.size());
    waiting_bytes_ -= task.bytes.waiting;
    running_bytes_ += task.bytes.running;
    const Clock::time_point start = starts_.emplace_back(Clock::now());
    // The end of one large task may make room for several.
    if (NeedsThread()) changed_.notify_one();
    lock.unlock();
    task.run();
    lock.lock();
    queue_.RecordTask((Clock::now() - start) / std::ssize(starts_));
    starts_.erase(std::ranges::find(starts_, start));
    running_bytes_ -= task.bytes.running;
  }
}

}  // namespace sixhop::server
