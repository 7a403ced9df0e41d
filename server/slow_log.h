#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "server/call_context.h"

namespace sixhop::server {

// Writes the slow-query lines. Under overload every call is slow, so it writes only a few each
// second, and counts the others in the next line. Thread-safe.
class SlowLog {
 public:
  using Clock = std::chrono::steady_clock;

  // A threshold of 0 turns it off.
  explicit SlowLog(std::chrono::milliseconds threshold)
      : threshold_(threshold.count() > 0 ? threshold : Clock::duration::max()) {}

  bool IsSlow(Clock::duration elapsed) const { return elapsed >= threshold_; }
  void Write(std::string_view method, const absl::Status& status, Clock::duration elapsed,
             const CallNotes& notes);

 private:
  const Clock::duration threshold_;

  std::mutex mutex_;  // Guards the members below.
  Clock::time_point second_start_;
  int lines_this_second_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace sixhop::server
