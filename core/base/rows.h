#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

#include "core/base/aligned.h"
#include "core/base/status.h"

namespace sixhop {

// Starts loading the cache lines of these bytes, from a start that is aligned to a line or small.
inline void Prefetch(const void* start, size_t bytes = 1) {
  for (size_t i = 0; i < bytes; i += kCacheLineBytes) {
    __builtin_prefetch(static_cast<const char*>(start) + i);
  }
  // Without this, GCC finds that a function which only prefetches has no effect, and drops it.
  asm volatile("");
}

// Zeroed address space, aligned to a page, which takes memory only where it is written.
class Region {
 public:
  // Holds at least `bytes`. A large region reserves far more, so that it is seldom copied.
  static absl::StatusOr<std::shared_ptr<Region>> Reserve(size_t bytes);

  Region(void* mapping, size_t mapped_bytes, std::byte* data, size_t size)
      : mapping_(mapping), mapped_bytes_(mapped_bytes), data_(data), size_(size) {}
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void* mapping_;
  size_t mapped_bytes_;
  std::byte* data_;
  size_t size_;
};

// A handle on an array of equal rows, zeroed at first. Copies share the rows.
//
// Only one handle may grow. When it has to move the rows, the other handles keep the old ones, as
// they were at that moment, for as long as they need them. So a reader works from a copy, and needs
// no lock.
template <class T>
class Rows {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Rows(size_t width = 1) : width_(width) {}

  size_t size() const { return size_; }
  size_t width() const { return width_; }
  size_t bytes() const { return size_ * width_ * sizeof(T); }
  T* operator[](size_t row) const { return data_ + row * width_; }

  // Makes size() at least `size`. Nothing may write to the rows meanwhile.
  absl::Status Grow(size_t size) {
    if (size <= size_) return absl::OkStatus();
    const size_t needed = size * width_ * sizeof(T);
    if (region_ == nullptr || needed > region_->size()) {
      SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Region> region, Region::Reserve(needed));
      if (size_ > 0) std::memcpy(region->data(), data_, bytes());
      region_ = std::move(region);
      data_ = reinterpret_cast<T*>(region_->data());
    }
    size_ = size;
    return absl::OkStatus();
  }

  void CopyRow(size_t row, const Rows& from, size_t from_row) const {
    std::memcpy((*this)[row], from[from_row], width_ * sizeof(T));
  }

  void Prefetch(size_t row) const { sixhop::Prefetch((*this)[row], width_ * sizeof(T)); }

 private:
  T* data_ = nullptr;
  size_t width_;
  size_t size_ = 0;
  std::shared_ptr<Region> region_;
};

}  // namespace sixhop
