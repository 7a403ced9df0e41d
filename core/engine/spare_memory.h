#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "core/base/status.h"

namespace sixhop {

// Shares out what is left of the memory budget among large pieces of work. Each claims its part
// before it allocates, so two that begin together are not promised the same bytes. Thread-safe.
class SpareMemory {
 public:
  // Holds its bytes until it is destroyed. It may outlive the SpareMemory.
  using Claim = std::shared_ptr<const void>;

  // See EngineOptions::spare_memory_bytes.
  explicit SpareMemory(std::function<int64_t()> measure) : measure_(std::move(measure)) {}

  // Whether a claim would be granted now.
  bool Has(size_t bytes);
  // Null if there is no room.
  Claim TryClaim(size_t bytes);
  // RESOURCE_EXHAUSTED if there is no room, with a message that names the work.
  absl::StatusOr<Claim> ClaimFor(const char* work, size_t bytes);

 private:
  // Requires mutex_.
  int64_t UnclaimedBytes() const;

  const std::function<int64_t()> measure_;
  const std::shared_ptr<std::atomic<int64_t>> claimed_bytes_ =
      std::make_shared<std::atomic<int64_t>>();

  std::mutex mutex_;        // Guards the member below, and the granting of claims.
  int64_t left_bytes_ = 0;  // By the latest claim.
};

}  // namespace sixhop
