#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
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

  // Fills the beginning of `slots` with the next matches, and returns it. It is shorter than
  // `slots` only at the end.
  std::span<Slot> Next(std::span<Slot> slots) {
    const uint64_t* const words = matches_.slots->words().data();
    const Slot* const listed = listed_.empty() ? nullptr : listed_.data();
    const Slot excluded = matches_.excluded;
    const uint32_t stride = stride_;
    const uint32_t gap = size_ - stride;
    uint32_t position = position_;
    uint32_t left = left_;
    size_t count = 0;
    // No branch on whether a slot matches, which no processor could predict.
    for (; left > 0 && count < slots.size(); --left) {
      position =
          std::min(position + stride, position - gap);  // Unsigned: the sum, modulo the size.
      const Slot slot = slots[count] = listed == nullptr ? position : listed[position];
      count += words[slot / 64] >> (slot % 64) & static_cast<uint64_t>(slot != excluded);
    }
    position_ = position;
    left_ = left;
    return slots.first(count);
  }

  // kNoSlot after the last.
  Slot Next() {
    Slot slot = kNoSlot;
    return Next({&slot, 1}).empty() ? kNoSlot : slot;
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
