#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"

namespace sixhop::server {

inline constexpr size_t kCacheLineBytes = 64;
inline constexpr size_t kStatusCodeCount = 17;
inline constexpr auto kLatencyBoundsMicroseconds =
    std::to_array<int64_t>({50, 100, 250, 500, 1'000, 2'500, 5'000, 10'000, 25'000, 50'000, 100'000,
                            250'000, 500'000, 1'000'000, 2'500'000, 10'000'000, 60'000'000});

template <class Count>
struct CallCountsOf {
  Count nanoseconds{};
  // Not cumulative. The last has no bound.
  std::array<Count, kLatencyBoundsMicroseconds.size() + 1> by_latency{};
  std::array<Count, kStatusCodeCount> by_code{};
};
using CallCounts = CallCountsOf<uint64_t>;

// Counts the calls of one method. Thread-safe and lock-free, and threads rarely share a cache line.
class CallCounters {
 public:
  void Record(absl::StatusCode code, std::chrono::nanoseconds elapsed);
  CallCounts Read() const;

 private:
  static constexpr size_t kStripes = 16;
  struct alignas(kCacheLineBytes) Stripe : CallCountsOf<std::atomic<uint64_t>> {};

  std::array<Stripe, kStripes> stripes_;
};

}  // namespace sixhop::server
