#include "core/base/bitset.h"

#include <algorithm>
#include <functional>

#include "core/base/status.h"

namespace sixhop {
namespace {

template <class Operation>
void Combine(Bitset& into, const Bitset& other, Operation operation) {
  SIXHOP_CHECK(into.size() == other.size());
  std::ranges::transform(into.words(), other.words(), into.words().begin(), operation);
}

}  // namespace

void Bitset::Resize(size_t size) {
  words_.resize((size + 63) / 64);
  size_ = size;
  if (size % 64 != 0) words_.back() &= (uint64_t{1} << (size % 64)) - 1;
}

size_t Bitset::Count() const {
  size_t count = 0;
  for (const uint64_t word : words_) count += std::popcount(word);
  return count;
}

void Bitset::Intersect(const Bitset& other) { Combine(*this, other, std::bit_and<>()); }

void Bitset::Unite(const Bitset& other) { Combine(*this, other, std::bit_or<>()); }

void Bitset::Subtract(const Bitset& other) {
  Combine(*this, other, [](uint64_t a, uint64_t b) { return a & ~b; });
}

std::vector<uint32_t> Bitset::Members() const {
  std::vector<uint32_t> members;
  members.reserve(Count());
  ForEach([&](uint32_t member) { members.push_back(member); });
  return members;
}

}  // namespace sixhop
