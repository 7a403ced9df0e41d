// A load generator that leaves most of the processor to the server.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "bench/driver/timing.h"

namespace sixhop::bench {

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

}  // namespace sixhop::bench
