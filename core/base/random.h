#pragma once

#include <cstdint>

namespace sixhop {

// SplitMix64. Unlike the standard distributions, it gives the same numbers everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }

  uint32_t Below(uint32_t bound) { return (Next() >> 32) * bound >> 32; }

 private:
  uint64_t state_;
};

}  // namespace sixhop
