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

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    --idle_threads_;
    if (waiting_.empty()) return;
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= task.bytes;
    lock.unlock();
    task.run();
    lock.lock();
  }
}

}  // namespace sixhop::server
