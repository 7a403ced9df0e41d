#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "core/base/cancellation.h"

namespace sixhop::cluster {

// A thread that repeats one step. Declare it after everything that the step uses.
class Repeater {
 public:
  // Returns the pause before the next step.
  using Step = std::function<std::chrono::milliseconds()>;

  Repeater() = default;
  ~Repeater() {
    RequestStop();
    if (thread_.joinable()) thread_.join();
  }

  // `finish` runs after the last step.
  void Start(Step step, std::function<void()> finish = nullptr) {
    thread_ = std::thread([this, step = std::move(step), finish = std::move(finish)] {
      while (!stopping_) {
        const std::chrono::milliseconds pause = step();
        std::unique_lock lock(mutex_);
        if (pause.count() > 0) stopped_.wait_for(lock, pause, [this] { return stopping_.load(); });
      }
      if (finish) finish();
      finished_ = true;
    });
  }

  void RequestStop() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    stopped_.notify_all();
  }

  bool finished() const { return finished_; }
  // For what a step waits for.
  const Cancellation& stopping() const { return cancellation_; }

 private:
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> finished_ = false;
  const Cancellation cancellation_{
      [this] { return stopping_ ? absl::CancelledError() : absl::OkStatus(); }};
  std::thread thread_;
};

// Paces the tries of a step that fails, and tells a hiccup from a problem.
class Setbacks {
 public:
  // Returns the pause before the next try.
  std::chrono::milliseconds Note(const absl::Status& status) {
    if (pause_.count() == 0) since_ = std::chrono::steady_clock::now();
    pause_ = status.ok() ? std::chrono::milliseconds(0) : std::clamp(2 * pause_, kMin, kMax);
    return pause_;
  }
  bool lasting() const {
    return pause_.count() > 0 && std::chrono::steady_clock::now() - since_ >= kLasting;
  }

 private:
  static constexpr std::chrono::milliseconds kMin{5};
  static constexpr std::chrono::milliseconds kMax{500};
  static constexpr std::chrono::milliseconds kLasting{1'000};

  std::chrono::milliseconds pause_{0};
  std::chrono::steady_clock::time_point since_;
};

}  // namespace sixhop::cluster
