#include "core/engine/spare_memory.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"

namespace sixhop {

// The measure shows what the open claims have allocated so far: none of their bytes, all, or a
// part. Between those bounds, what the latest claim left is the best guess.
int64_t SpareMemory::UnclaimedBytes() const {
  if (!measure_) return std::numeric_limits<int64_t>::max();
  const int64_t measured = measure_();
  return std::clamp(left_bytes_, measured - *claimed_bytes_, measured);
}

bool SpareMemory::Has(size_t bytes) {
  const std::lock_guard lock(mutex_);
  return std::cmp_less_equal(bytes, UnclaimedBytes());
}

SpareMemory::Claim SpareMemory::TryClaim(size_t bytes) {
  const std::lock_guard lock(mutex_);
  const int64_t unclaimed = UnclaimedBytes();
  if (std::cmp_greater(bytes, unclaimed)) return nullptr;
  const auto size = static_cast<int64_t>(bytes);
  left_bytes_ = unclaimed - size;
  *claimed_bytes_ += size;
  return {this, [claimed = claimed_bytes_, size](const void*) { *claimed -= size; }};
}

absl::StatusOr<SpareMemory::Claim> SpareMemory::ClaimFor(const char* work, size_t bytes) {
  if (Claim claim = TryClaim(bytes)) return claim;
  return absl::ResourceExhaustedError(
      absl::StrCat("memory is nearly full, and ", work, " takes ", (bytes >> 20) + 1,
                   " MiB; wait for other large calls to end, drop a collection, or raise the "
                   "server's memory budget"));
}

}  // namespace sixhop
