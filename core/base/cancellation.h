#pragma once

#include <functional>

#include "absl/status/status.h"

namespace sixhop {

// Tells long work whether its caller still waits. The default never cancels.
class Cancellation {
 public:
  Cancellation() = default;
  // `check` returns CANCELLED or DEADLINE_EXCEEDED once the caller has gone. Any thread may call
  // it.
  explicit Cancellation(std::function<absl::Status()> check) : check_(std::move(check)) {}

  absl::Status Check() const { return check_ ? check_() : absl::OkStatus(); }

 private:
  std::function<absl::Status()> check_;
};

}  // namespace sixhop
