#include "server/worker_pool.h"

#include <sys/resource.h>
#include <unistd.h>

namespace sixhop::server {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool WorkerPool::Submit(TaskBytes bytes, std::function<void()> run) {
  {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() >= limits_.max_waiting_tasks ||
        waiting_bytes_ + bytes.waiting > limits_.max_waiting_bytes) {
      return false;
    }
    waiting_.push_back({bytes, std::move(run)});
    waiting_bytes_ += bytes.waiting;
    queue_.SetLength(waiting_.size());
    if (waiting_.size() > idle_threads_ && threads_.size() < limits_.max_threads) {
      threads_.emplace_back([this] { Work(); });
    }
  }
  changed_.notify_one();
  return true;
}

bool WorkerPool::CanStartNext() const {
  return !waiting_.empty() &&
         (running_bytes_ == 0 ||
          running_bytes_ + waiting_.front().bytes.running <= limits_.max_running_bytes);
}

void WorkerPool::Work() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + limits_.niceness);
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    changed_.wait(lock, [&] { return stopping_ || CanStartNext(); });
    --idle_threads_;
    // The threads that still run take the tasks that are left.
    if (!CanStartNext()) return;
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    queue_.SetLength(waiting_.size());
    waiting_bytes_ -= task.bytes.waiting;
    running_bytes_ += task.bytes.running;
    // The end of one large task may make room for several.
    if (CanStartNext()) changed_.notify_one();
    lock.unlock();
    const auto start = std::chrono::steady_clock::now();
    task.run();
    queue_.RecordTask(std::chrono::steady_clock::now() - start);
    lock.lock();
    running_bytes_ -= task.bytes.running;
  }
}

}  // namespace sixhop::server
