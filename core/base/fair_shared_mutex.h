#pragma once

#include <mutex>
#include <shared_mutex>

namespace sixhop {

// A shared mutex whose readers cannot starve a writer, as glibc's can: they queue behind it.
class FairSharedMutex {
 public:
  void lock() {
    const std::lock_guard turn(turnstile_);
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

  void lock_shared() {
    const std::lock_guard turn(turnstile_);
    mutex_.lock_shared();
  }
  bool try_lock_shared() {
    const std::unique_lock turn(turnstile_, std::try_to_lock);
    return turn && mutex_.try_lock_shared();
  }
  void unlock_shared() { mutex_.unlock_shared(); }

 private:
  std::mutex turnstile_;
  std::shared_mutex mutex_;
};

}  // namespace sixhop
