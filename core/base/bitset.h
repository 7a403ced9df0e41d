#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sixhop {

// A flat set of the integers below size(). Bits past size() are always zero.
class Bitset {
 public:
  Bitset() = default;
  explicit Bitset(size_t size) : words_((size + 63) / 64), size_(size) {}

  size_t size() const { return size_; }
  // Keeps the members below `size`.
  void Resize(size_t size);

  // These three require i < size().
  bool Test(size_t i) const { return (words_[i / 64] >> (i % 64) & 1) != 0; }
  void Set(size_t i) { words_[i / 64] |= uint64_t{1} << (i % 64); }
  void Reset(size_t i) { words_[i / 64] &= ~(uint64_t{1} << (i % 64)); }

  bool Contains(size_t i) const { return i < size_ && Test(i); }
  size_t Count() const;

  // These three require equal sizes.
  void Intersect(const Bitset& other);
  void Unite(const Bitset& other);
  void Subtract(const Bitset& other);

  // Calls `visit` with each member, in ascending order.
  template <class Visit>
  void ForEach(Visit visit) const {
    for (size_t w = 0; w < words_.size(); ++w) {
      for (uint64_t bits = words_[w]; bits != 0; bits &= bits - 1) {
        visit(static_cast<uint32_t>(w * 64 + std::countr_zero(bits)));
      }
    }
  }
  std::vector<uint32_t> Members() const;

  // Member i is bit i % 64 of word i / 64.
  std::span<uint64_t> words() { return words_; }
  std::span<const uint64_t> words() const { return words_; }

  bool operator==(const Bitset&) const = default;

 private:
  std::vector<uint64_t> words_;
  size_t size_ = 0;
};

}  // namespace sixhop
