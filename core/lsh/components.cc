#include "core/lsh/components.h"

#include <utility>

namespace sixhop {

Components::Components(size_t size) : parents_(size) {
  for (size_t i = 0; i < size; ++i) parents_[i].store(i, std::memory_order_relaxed);
}

uint32_t Components::Root(uint32_t member) {
  while (true) {
    const uint32_t parent = parents_[member].load(std::memory_order_relaxed);
    const uint32_t grandparent = parents_[parent].load(std::memory_order_relaxed);
    if (parent == grandparent) return parent;
    // Any ancestor is a valid parent, so it does not matter which of two such stores wins.
    parents_[member].store(grandparent, std::memory_order_relaxed);
    member = grandparent;
  }
}

void Components::Unite(uint32_t a, uint32_t b) {
  while ((a = Root(a)) != (b = Root(b))) {
    if (a < b) std::swap(a, b);
    uint32_t expected = a;
    if (parents_[a].compare_exchange_weak(expected, b, std::memory_order_relaxed)) return;
  }
}

}  // namespace sixhop
