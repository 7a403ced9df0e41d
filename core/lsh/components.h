#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace sixhop {

// Disjoint sets of the integers below a size. Thread-safe, and free of locks.
//
// A member's parent is never above it, so there are no cycles, and a set's root is its least
// member.
class Components {
 public:
  explicit Components(size_t size);

  // While other threads unite, equal roots still prove that two members share a set.
  uint32_t Root(uint32_t member);
  void Unite(uint32_t a, uint32_t b);

 private:
  std::vector<std::atomic<uint32_t>> parents_;
};

}  // namespace sixhop
