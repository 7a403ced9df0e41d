#include "tests/support/gate.h"

#include <thread>

namespace sixhop {

void Gate::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void Gate::Open() {
  const std::lock_guard lock(mutex_);
  closed_ = false;
  changed_.notify_all();
}

void Gate::Pass() {
  std::unique_lock lock(mutex_);
  ++held_;
  changed_.notify_all();
  if (!changed_.wait_for(lock, kPatienceSeconds, [&] { return !closed_; })) {
    closed_ = false;
    changed_.notify_all();
  }
  --held_;
}

size_t Gate::held() const {
  const std::lock_guard lock(mutex_);
  return closed_ ? held_ : 0;
}

bool Gate::AwaitHeld(size_t count) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kPatienceSeconds, [&] { return closed_ && held_ >= count; });
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceSeconds;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace sixhop
