// The arithmetic part of a call's floor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/driver/timing.h"

namespace sixhop::bench {

// The seconds for one vector or one distance, on one thread. The rows of a "scattered" distance lie
// anywhere in the table, and are prefetched a batch ahead.
struct KernelSeconds {
  double encode = 0;
  double sketch = 0;
  double code = 0;
  double scattered_code = 0;
  double exact = 0;
  double cached_exact = 0;
  double scattered_exact = 0;
  double tiled_code = 0;
};

// Under cosine, on a table of `rows` vectors that repeats those of `sample`.
KernelSeconds TimeKernels(const Matrix& sample, size_t rows, uint32_t sketch_bits);

}  // namespace sixhop::bench
