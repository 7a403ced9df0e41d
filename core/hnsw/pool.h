#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/base/aligned.h"
#include "core/model/slot.h"
#include "core/simd/kernels.h"

namespace sixhop {

// The candidates of a walk, sorted by score, each with a bit that says whether it was expanded. It
// does the work of HNSW's two heaps.
class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;

  // Keeps the best entries that fit, and marks them all as not expanded. Only the first `breadth`
  // will be offered for expansion.
  void Restart(size_t capacity, size_t breadth = SIZE_MAX) {
    breadth_ = breadth;
    if (storage_.size() < capacity + 2 * simd::kKeyMargin) {
      storage_.resize(capacity + 2 * simd::kKeyMargin, INT64_MIN);
      keys_ = storage_.data() + simd::kKeyMargin;
    }
    capacity_ = capacity;
    size_ = std::min(size_, capacity);
    next_ = 0;
    for (size_t i = 0; i < size_; ++i) keys_[i] &= ~kExpanded;
  }
  void Clear() { size_ = next_ = 0; }

  size_t size() const { return size_; }
  bool full() const { return size_ == capacity_; }
  Slot slot(size_t i) const { return static_cast<uint32_t>(keys_[i]) >> 1; }
  float score(size_t i) const {
    return std::bit_cast<float>(FlipIfNegative(static_cast<int32_t>(keys_[i] >> 32)));
  }

  // Returns the entry's rank. A full pool drops its last entry.
  size_t Insert(float score, Slot slot) {
    const int64_t key = int64_t{FlipIfNegative(std::bit_cast<int32_t>(score))} << 32 | slot << 1;
    const size_t rank = insert_key_(keys_, size_, key);
    size_ += static_cast<size_t>(size_ < capacity_);
    next_ = std::min(next_, rank);
    return rank;
  }
  void Truncate(size_t size) { size_ = size; }

  bool has_next() const { return next_ < std::min(size_, breadth_); }
  // The rank of the best entry that was not expanded.
  size_t next() const { return next_; }
  Slot Expand() {
    const Slot expanded = slot(next_);
    keys_[next_] |= kExpanded;
    while (next_ < size_ && (keys_[next_] & kExpanded) != 0) ++next_;
    return expanded;
  }

 private:
  static constexpr int64_t kExpanded = 1;

  // Makes the bits of floats sort as signed integers, and is its own inverse.
  static int32_t FlipIfNegative(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

  decltype(simd::Kernels::insert_key) insert_key_ = simd::BestKernels().insert_key;
  AlignedVector<int64_t> storage_;
  int64_t* keys_ = nullptr;  // score << 32 | slot << 1 | expanded
  size_t capacity_ = 0;
  size_t breadth_ = 0;
  size_t size_ = 0;
  size_t next_ = 0;
};

}  // namespace sixhop
