#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "absl/status/status.h"
#include "core/base/thread_pool.h"

namespace sixhop {

// ThreadPool::ParallelFor for work that can fail. Returns the first failure, after which no more
// calls begin.
inline absl::Status TryEach(ThreadPool& threads, size_t count, size_t grain,
                            const std::function<absl::Status(size_t)>& work) {
  std::atomic<bool> failed = false;
  absl::Status error;
  threads.ParallelFor(count, grain, [&](size_t i) {
    if (failed) return;
    const absl::Status status = work(i);
    if (!status.ok() && !failed.exchange(true)) error = status;
  });
  return error;
}

}  // namespace sixhop
