#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "core/base/rows.h"

namespace sixhop {

// The edges that a bulk build has proposed to each member. A member keeps the shortest for each
// direction, up to a limit. Thread-safe without locks: a race may lose an offer, or keep it twice.
class Offers {
 public:
  static constexpr int kDirectionBits = 12;
  static constexpr size_t kMaxOffers = 64;
  static constexpr size_t kBytesPerMember = kMaxOffers * sizeof(uint64_t);

  absl::Status Grow(size_t size) { return entries_.Grow(size); }

  void Prefetch(uint32_t member, uint32_t direction) const {
    sixhop::Prefetch(SetOf(member, direction));
  }

  // `score` is at least 0.
  void Add(uint32_t member, uint32_t target, uint32_t direction, float score) const {
    const uint64_t entry =
        ~(uint64_t{std::bit_cast<uint32_t>(score) >> kDroppedScoreBits} << (32 + kDirectionBits) |
          uint64_t{direction} << 32 | target);
    uint64_t* const set = SetOf(member, direction);
    // The place of the same direction, or else that of the longest. Its low bits carry the index.
    uint64_t weakest = UINT64_MAX;
    for (uint64_t i = 0; i < kSetSize; ++i) {
      const uint64_t held = Load(set[i]);
      const auto other = static_cast<uint64_t>(((held ^ entry) & kDirectionMask) != 0 || held == 0);
      weakest = std::min(weakest, other << 63 | (held >> 1 & ~(kSetSize - 1)) | i);
    }
    uint64_t& place = set[weakest % kSetSize];
    std::atomic_ref(place).store(std::max(Load(place), entry), std::memory_order_relaxed);
  }

  // Calls `visit(target, score)`, once no more offers are made. Scores keep 12 bits.
  template <class Visit>
  void ForEach(uint32_t member, Visit visit) const {
    for (const uint64_t entry : std::span(entries_[member], kMaxOffers)) {
      if (entry == 0) continue;
      const auto score = static_cast<uint32_t>(~entry >> (32 + kDirectionBits));
      visit(static_cast<uint32_t>(~entry), std::bit_cast<float>(score << kDroppedScoreBits));
    }
  }

 private:
  // An offer touches one cache line: the set of its direction.
  static constexpr uint64_t kSetSize = kCacheLineBytes / sizeof(uint64_t);
  static constexpr int kDroppedScoreBits = kDirectionBits - 1;
  static constexpr uint64_t kDirectionMask = ((uint64_t{1} << kDirectionBits) - 1) << 32;

  static uint64_t Load(uint64_t& entry) {
    return std::atomic_ref(entry).load(std::memory_order_relaxed);
  }
  uint64_t* SetOf(uint32_t member, uint32_t direction) const {
    return entries_[member] + direction * kSetSize % kMaxOffers;
  }

  // Score, direction and target, inverted, so that the larger is the better and 0 is none.
  Rows<uint64_t> entries_{kMaxOffers};
};

}  // namespace sixhop
