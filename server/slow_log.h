#pragma once

#include <chrono>
#include <string_view>

#include "server/call_context.h"
#include "server/line_limit.h"

namespace sixhop::server {

// Writes the slow-query lines, a few each second at most. Thread-safe.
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
  LineLimit limit_;
};

}  // namespace sixhop::server
