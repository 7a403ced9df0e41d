// The scan route of a join: compares all pairs by their codes, a block of each side at a time, and
// measures those that may be within the distance. It misses none.
#pragma once

#include "core/search/join_run.h"

namespace sixhop {

// An estimate of the time for this many pairs, of which `near` are within the distance.
double ScanNanoseconds(const Codebook& codebook, double pairs, double near);

// Some items of a join's right side, as a space to search. It must not outlive the items.
class RightSpace {
 public:
  // Takes the items from `begin` to `end` that `wanted` accepts, or all of them.
  RightSpace(const JoinItems& items, uint32_t begin, uint32_t end,
             const std::function<bool(uint32_t item)>& wanted = nullptr);
  RightSpace(const RightSpace&) = delete;
  RightSpace& operator=(const RightSpace&) = delete;

  const SearchSpace& space() const { return space_; }

 private:
  Bitset slots_;
  SearchSpace space_;
};

absl::Status JoinByScanning(JoinRun& run);

}  // namespace sixhop
