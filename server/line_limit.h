#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "server/logging.h"

namespace sixhop::server {

// For a kind of line that every call may have at once, as under overload or in an outage. It logs
// only a few each second, and counts the others in the next. Thread-safe.
class LineLimit {
 public:
  using Clock = std::chrono::steady_clock;

  // Whether a line may be logged now. If so, and some were left out, adds their count to `fields`.
  bool Admit(std::vector<LogField>& fields, Clock::time_point now = Clock::now()) {
    const std::lock_guard lock(mutex_);
    if (now - second_start_ >= std::chrono::seconds(1)) {
      second_start_ = now;
      lines_this_second_ = 0;
    }
    if (lines_this_second_ == kMaxLinesPerSecond) {
      ++skipped_;
      return false;
    }
    ++lines_this_second_;
    if (skipped_ > 0) fields.push_back({"skipped_lines", std::exchange(skipped_, 0)});
    return true;
  }

 private:
  static constexpr int kMaxLinesPerSecond = 10;

  std::mutex mutex_;  // Guards the members below.
  Clock::time_point second_start_;
  int lines_this_second_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace sixhop::server
