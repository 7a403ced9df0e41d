#include "core/vectors/longest.h"

#include <algorithm>
#include <functional>

namespace sixhop {
namespace {

constexpr size_t kMaxLongestVectors = 256;
constexpr float kMinNormOverMedian = 1.5F;

}  // namespace

std::vector<Slot> FindLongest(const VectorTable& vectors, std::vector<Slot> slots) {
  const auto norm = [&](Slot slot) { return vectors.factors()[slot]->norm; };
  if (slots.empty()) return slots;
  const auto keep_first = [&](size_t count) {
    std::ranges::nth_element(slots, slots.begin() + count, std::greater(), norm);
    const float next = norm(slots[count]);
    slots.resize(count);
    return next;
  };
  const float median = keep_first(slots.size() / 2);
  std::erase_if(slots, [&](Slot slot) { return norm(slot) <= kMinNormOverMedian * median; });
  if (slots.size() > kMaxLongestVectors) keep_first(kMaxLongestVectors);
  return {slots.begin(), slots.end()};
}

}  // namespace sixhop
