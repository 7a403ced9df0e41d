#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/lsh/band_scan.h"
#include "core/search/searcher.h"

namespace sixhop {

// The distinct vectors of a join, numbered as JoinShape says. Equal vectors on the same side are
// one item, so that a route meets them once. Immutable.
class JoinItems {
 public:
  // Takes the matches of both spaces, which must outlive it. Two spaces over one point table must
  // be of one state, and may overlap.
  static absl::StatusOr<JoinItems> Collect(const SearchSpace& left, const SearchSpace& right,
                                           const Cancellation& cancellation);

  const JoinShape& shape() const { return shape_; }
  uint64_t point_count() const { return point_count_; }
  const SearchSpace& right() const { return *right_; }
  const SearchSpace& space(uint32_t item) const {
    return item < shape_.right_begin ? *left_ : *right_;
  }
  const Codebook& codebook() const { return right_->vectors.codebook(); }

  Slot slot(uint32_t item) const { return slots_[item]; }
  // Valid until `buffer` changes.
  std::span<const float> vector(uint32_t item, std::vector<float>& buffer) const {
    return space(item).vectors.original(slot(item), buffer);
  }
  // The vectors one after the other.
  std::vector<float> Vectors(std::span<const uint32_t> items) const;
  void Prefetch(uint32_t item) const { space(item).vectors.originals().Prefetch(slot(item)); }
  // The item on the right whose slot this is.
  uint32_t RightItem(Slot slot) const;

  // The points that have the item's vector, in order of id.
  std::span<const Slot> points(uint32_t item) const;
  std::string_view id(uint32_t item, Slot point) const { return space(item).points.id(point); }
  // The items of several points, in order.
  std::vector<uint32_t> WithCopies() const;

  // Whether every read of a vector so far has succeeded.
  absl::Status status() const;

 private:
  JoinItems(const SearchSpace& left, const SearchSpace& right) : left_(&left), right_(&right) {}

  absl::Status Append(const SearchSpace& space, const Bitset& slots,
                      const Cancellation& cancellation);

  const SearchSpace* left_;
  const SearchSpace* right_;
  JoinShape shape_;
  uint64_t point_count_ = 0;
  std::vector<Slot> slots_;  // Ascending within each of the shape's three parts.
  absl::flat_hash_map<uint32_t, std::vector<Slot>> copies_;
};

}  // namespace sixhop
