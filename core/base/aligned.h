#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace sixhop {

inline constexpr size_t kCacheLineBytes = 64;

template <class T>
struct LineAllocator {
  using value_type = T;

  static T* allocate(size_t count) {
    return static_cast<T*>(operator new(count * sizeof(T), std::align_val_t{kCacheLineBytes}));
  }
  static void deallocate(T* values, size_t /*count*/) {
    operator delete(values, std::align_val_t{kCacheLineBytes});
  }
  bool operator==(const LineAllocator&) const = default;
};

// A vector that starts at a cache line, so that no wide load spans two.
template <class T>
using AlignedVector = std::vector<T, LineAllocator<T>>;

}  // namespace sixhop
