#include "bench/driver/timing.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <vector>

namespace sixhop::bench {

void OrExit(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << "sixhop-bench: " << status << '\n';
  std::_Exit(EXIT_FAILURE);
}

void Stopwatch::SleepUntil(double seconds) const {
  std::this_thread::sleep_until(start_ + std::chrono::duration<double>(seconds));
}

Timing TimeCalls(size_t threads, const std::function<bool(size_t)>& wanted,
                 const std::function<void(size_t)>& call) {
  std::vector<std::vector<double>> latencies(threads);
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t thread) {
    for (size_t i = next++; wanted(i); i = next++) {
      const Stopwatch one;
      call(i);
      latencies[thread].push_back(one.seconds());
    }
  };

  const Stopwatch whole;
  {
    std::vector<std::jthread> others;
    for (size_t thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
    // A new thread would pay for the engine's scratch space in every pass.
    work(0);
  }
  const double seconds = whole.seconds();

  std::vector<double> all;
  for (const auto& some : latencies) all.insert(all.end(), some.begin(), some.end());
  std::ranges::sort(all);
  return {all.size(), seconds, all.at(all.size() / 2), all.at(all.size() * 99 / 100)};
}

Timing TimeCallsFor(double seconds, size_t threads, const std::function<void(size_t)>& call) {
  const Stopwatch watch;
  return TimeCalls(threads, [&](size_t) { return watch.seconds() < seconds; }, call);
}

}  // namespace sixhop::bench
