#include "server/worker_pool.h"

namespace sixhop::server {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool WorkerPool::Submit(size_t bytes, std::function<void()> run) {
  {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() >= limits_.max_waiting_tasks ||
        waiting_bytes_ + bytes > limits_.max_waiting_bytes) {
      return false;
    }
    waiting_.push_back({bytes, std::move(run)});
    waiting_bytes_ += bytes;
    if (waiting_.size() > idle_threads_ && threads_.size() < limits_.max_threads) {
      threads_.emplace_back([this] { Work(); });
    }
  }
  changed_.notify_one();
  return true;
}

bool WorkerPool::CanStartNext() const {
  return !waiting_.empty() && (running_bytes_ == 0 || running_bytes_ + waiting_.front().bytes <=
                                                          limits_.max_running_bytes);
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    changed_.wait(lock, [&] { return stopping_ || CanStartNext(); });
    --idle_threads_;
    // The threads that still run take the tasks that are left.
    if (!CanStartNext()) return;
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= task.bytes;
    running_bytes_ += task.bytes;
    // The end of one large task may make room for several.
    if (CanStartNext()) changed_.notify_one();
    lock.unlock();
    task.run();
    lock.lock();
    running_bytes_ -= task.bytes;
  }
}

}  // namespace sixhop::server
