#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace sixhop::cluster {

// Limits how many threads do something at a time. Thread-safe.
class Slots {
 public:
  struct Release {
    void operator()(Slots* slots) const { --slots->taken_; }
  };
  using Held = std::unique_ptr<Slots, Release>;

  explicit Slots(size_t count) : count_(count) {}

  // Null if none is free.
  Held TryTake() {
    Held held(this);
    return ++taken_ <= count_ ? std::move(held) : nullptr;
  }

 private:
  const size_t count_;
  std::atomic<size_t> taken_ = 0;
};

}  // namespace sixhop::cluster
