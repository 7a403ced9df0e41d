// A load generator that leaves most of the processor to the server.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bench/driver/timing.h"

namespace sixhop::bench {

// Sends serialized requests one after the other, for up to `max_seconds`, and leaves the replies
// unparsed. Returns the median of a call's seconds.
double TimeUnaryCalls(const std::string& address, const std::string& method,
                      std::span<const std::string> requests, double max_seconds);

struct Load {
  std::string address;
  std::string collection;
  uint32_t k = 0;
  float target_recall = 0;
  size_t connections = 0;
  size_t calls_in_flight = 0;
  size_t calls = 0;
};

// Makes single Search calls from one thread, going round the queries, and starts a call whenever
// one ends. Returns the seconds taken.
double SearchUnderLoad(const Load& load, const Matrix& queries);

// The calls that began and those that ended in one second.
struct LoadSecond {
  size_t offered = 0;
  size_t answered = 0;  // Within the deadline.
  size_t refused = 0;
  size_t late = 0;
};

// Starts Search calls at a steady rate, as far as `calls_in_flight` allows. It ignores `calls`.
std::vector<LoadSecond> OfferLoad(const Load& load, const Matrix& queries, double calls_per_second,
                                  int deadline_ms, size_t seconds);

}  // namespace sixhop::bench
