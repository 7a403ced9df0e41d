// The loop that every measurement shares.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sixhop::bench {

// Vectors, one after the other.
struct Matrix {
  std::span<const float> values;
  size_t dimension = 1;

  size_t rows() const { return values.size() / dimension; }
  std::span<const float> row(size_t i) const { return values.subspan(i * dimension, dimension); }
};

// A failure makes the measurement worthless, so these print it and end the program.
void OrExit(const absl::Status& status);
template <typename T>
T OrExit(absl::StatusOr<T> result) {
  OrExit(result.status());
  return *std::move(result);
}

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  // Returns at once if that time has passed.
  void SleepUntil(double seconds) const;

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Timing {
  size_t calls = 0;
  double seconds = 0;
  // Percentiles of one call's time.
  double p50_seconds = 0;
  double p99_seconds = 0;
};

// Runs call(0), call(1) and so on, for as long as `wanted` says so of the next number. It must want
// the first. The calling thread is one of the `threads`.
Timing TimeCalls(size_t threads, const std::function<bool(size_t)>& wanted,
                 const std::function<void(size_t)>& call);
// The same for a fixed time.
Timing TimeCallsFor(double seconds, size_t threads, const std::function<void(size_t)>& call);

}  // namespace sixhop::bench
