#include "server/call_counters.h"

#include <algorithm>

namespace sixhop::server {

void CallCounters::Record(absl::StatusCode code, std::chrono::nanoseconds elapsed) {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t own = threads++ % kStripes;
  Stripe& stripe = stripes_[own];
  const auto bucket =
      std::ranges::lower_bound(kLatencyBoundsMicroseconds,
                               std::chrono::ceil<std::chrono::microseconds>(elapsed).count()) -
      kLatencyBoundsMicroseconds.begin();
  stripe.nanoseconds.fetch_add(elapsed.count(), std::memory_order_relaxed);
  stripe.by_latency[bucket].fetch_add(1, std::memory_order_relaxed);
  stripe.by_code[static_cast<size_t>(code)].fetch_add(1, std::memory_order_relaxed);
}

CallCounts CallCounters::Read() const {
  CallCounts sum;
  for (const Stripe& stripe : stripes_) {
    sum.nanoseconds += stripe.nanoseconds;
    for (size_t i = 0; i < sum.by_latency.size(); ++i) sum.by_latency[i] += stripe.by_latency[i];
    for (size_t i = 0; i < sum.by_code.size(); ++i) sum.by_code[i] += stripe.by_code[i];
  }
  return sum;
}

}  // namespace sixhop::server
