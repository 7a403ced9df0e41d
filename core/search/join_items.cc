#include "core/search/join_items.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace sixhop {
namespace {

constexpr size_t kPointsPerCancellationCheck = 16'384;
constexpr size_t kPrefetchPoints = 16;

std::string_view Bytes(std::span<const float> vector) {
  return {reinterpret_cast<const char*>(vector.data()), vector.size_bytes()};
}

}  // namespace

absl::StatusOr<JoinItems> JoinItems::Collect(const SearchSpace& left, const SearchSpace& right,
                                             const Cancellation& cancellation) {
  Bitset left_only = *left.matches.slots;
  Bitset right_only = *right.matches.slots;
  Bitset both;
  if (&left.points == &right.points) {
    both = left_only;
    both.Intersect(right_only);
    left_only.Subtract(both);
    right_only.Subtract(both);
  }
  JoinItems items(left, right);
  SIXHOP_RETURN_IF_ERROR(items.Append(left, left_only, cancellation));
  items.shape_.right_begin = items.slots_.size();
  SIXHOP_RETURN_IF_ERROR(items.Append(right, both, cancellation));
  items.shape_.left_end = items.slots_.size();
  SIXHOP_RETURN_IF_ERROR(items.Append(right, right_only, cancellation));
  items.shape_.size = items.slots_.size();
  for (auto& [item, points] : items.copies_) {
    std::ranges::sort(points, {}, [&, item = item](Slot point) { return items.id(item, point); });
  }
  return items;
}

absl::Status JoinItems::Append(const SearchSpace& space, const Bitset& slots,
                               const Cancellation& cancellation) {
  const std::vector<Slot> members = slots.Members();
  // Equal vectors have equal code factors, and few others do. So most vectors are never read.
  absl::flat_hash_map<uint64_t, uint32_t> by_factors(members.size());
  absl::flat_hash_map<uint64_t, uint32_t> by_content;
  std::vector<float> buffer;
  std::vector<float> other_buffer;
  const auto factors = [&](size_t i) {
    return std::bit_cast<uint64_t>(*space.vectors.factors()[members[i]]);
  };
  for (size_t i = 0; i < members.size(); ++i) {
    if (i + kPrefetchPoints < members.size()) by_factors.prefetch(factors(i + kPrefetchPoints));
    const Slot slot = members[i];
    if (++point_count_ % kPointsPerCancellationCheck == 0) {
      SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    }
    const uint32_t fresh = slots_.size();
    uint32_t item = by_factors.try_emplace(factors(i), fresh).first->second;
    if (item != fresh) {
      const std::string_view bytes = Bytes(space.vectors.original(slot, buffer));
      const auto differs = [&] {
        return item != fresh && bytes != Bytes(space.vectors.original(slots_[item], other_buffer));
      };
      if (differs()) {
        item = by_content.try_emplace(absl::Hash<std::string_view>()(bytes), fresh).first->second;
        if (differs()) item = fresh;
      }
    }
    if (item == fresh) {
      slots_.push_back(slot);
    } else {
      copies_.try_emplace(item, 1, slots_[item]).first->second.push_back(slot);
    }
  }
  return absl::OkStatus();
}

std::vector<float> JoinItems::Vectors(std::span<const uint32_t> items) const {
  std::vector<float> vectors;
  std::vector<float> buffer;
  for (const uint32_t item : items) {
    const std::span<const float> one = vector(item, buffer);
    vectors.insert(vectors.end(), one.begin(), one.end());
  }
  return vectors;
}

uint32_t JoinItems::RightItem(Slot slot) const {
  const auto both_end = slots_.begin() + shape_.left_end;
  auto found = std::lower_bound(slots_.begin() + shape_.right_begin, both_end, slot);
  if (found == both_end || *found != slot) found = std::lower_bound(both_end, slots_.end(), slot);
  return found - slots_.begin();
}

std::span<const Slot> JoinItems::points(uint32_t item) const {
  const auto found = copies_.find(item);
  return found == copies_.end() ? std::span(&slots_[item], 1) : std::span(found->second);
}

std::vector<uint32_t> JoinItems::WithCopies() const {
  std::vector<uint32_t> items;
  items.reserve(copies_.size());
  for (const auto& [item, points] : copies_) items.push_back(item);
  std::ranges::sort(items);
  return items;
}

absl::Status JoinItems::status() const {
  SIXHOP_RETURN_IF_ERROR(left_->vectors.status());
  return right_->vectors.status();
}

}  // namespace sixhop
