#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace sixhop {

// How long a test waits for what must happen. Only a failing test waits this long.
inline constexpr std::chrono::seconds kPatienceSeconds{60};

// Holds the threads that pass it while it is closed. It starts open. Thread-safe.
class Gate {
 public:
  void Close();
  void Open();

  // Blocks while the gate is closed. When patience runs out the gate opens by itself, so a test
  // that deadlocks fails instead of hanging.
  void Pass();
  // How many threads it holds now.
  size_t held() const;
  // Whether `count` threads are held before patience runs out.
  bool AwaitHeld(size_t count = 1);

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool closed_ = false;
  size_t held_ = 0;
};

// Polls `condition`, and says whether it held before patience ran out.
bool Eventually(const std::function<bool()>& condition);

}  // namespace sixhop
