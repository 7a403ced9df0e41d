#pragma once

#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/hnsw/walker.h"

namespace sixhop {

// Yields each match once, in an order whose every beginning is spread evenly over the slots. The
// order is the same each time, so that the rows of a sample stay in the processor's cache.
class MatchSampler {
 public:
  // `count` is the number of matches. Their bitset must outlive the sampler.
  MatchSampler(const Matches& matches, uint64_t count)
      : matches_(matches), size_(matches.slots->size()) {
    if (count * count < kUsualDraws * size_) {
      listed_.reserve(count + 1);
      matches.slots->ForEach([&](Slot slot) { listed_.push_back(slot); });
      size_ = listed_.size();
    }
    left_ = size_;
    stride_ = size_ / std::numbers::phi;
    while (std::gcd(stride_, size_) > 1) ++stride_;
  }

  // kNoSlot after the last.
  Slot Next() {
    while (left_ > 0) {
      --left_;
      position_ += stride_;
      position_ -= position_ >= size_ ? size_ : 0;
      const Slot slot = listed_.empty() ? position_ : listed_[position_];
      if (matches_.Contains(slot)) return slot;
    }
    return kNoSlot;
  }

 private:
  // Listing few matches is cheaper than meeting this many of them by chance.
  static constexpr uint64_t kUsualDraws = 128;

  Matches matches_;
  std::vector<Slot> listed_;
  uint32_t size_;
  uint32_t left_;
  uint32_t stride_;
  uint32_t position_ = 0;
};

}  // namespace sixhop
