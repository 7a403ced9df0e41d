#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/lsh/bands.h"
#include "core/lsh/components.h"

namespace sixhop {

// Which pairs of its numbered items a join looks at: those (i, j) with i < j, i on the left and j
// on the right. The items from right_begin to left_end are on both sides, as all are in a
// self-join.
struct JoinShape {
  uint32_t size = 0;
  uint32_t left_end = 0;
  uint32_t right_begin = 0;

  uint32_t right_size() const { return size - right_begin; }
  double pairs() const {
    const double both = left_end - right_begin;
    return static_cast<double>(left_end) * right_size() - both * (both + 1) / 2;
  }
};

struct ItemPair {
  uint32_t left;
  uint32_t right;
  float distance;
};

// Finds the candidate pairs of one band after another, in steps of bounded time and output, however
// crowded a bucket is. One thread uses it at a time.
class BandScan {
 public:
  // The memory that it takes for each item.
  static constexpr size_t kBytesPerItem = 10;

  // With `groups`, it passes over pairs that are in one group already. The arguments must outlive
  // it.
  BandScan(std::span<const Signature> signatures, JoinShape shape, const Bands& bands,
           uint32_t max_flips, Components* groups);

  // Sorts the items into the band's buckets.
  void Start(uint32_t band);
  bool done() const { return bucket_ == ends_.size(); }
  // The share of the band's items that it is through with.
  double progress() const;
  // Appends a tile's candidates whose first shared band is this one, without their distances. With
  // groups, a few others may come too.
  // Returns the number of pairs that it compared. Requires !done().
  uint64_t Step(std::vector<ItemPair>& candidates);

 private:
  // A range of positions in order_.
  struct Run {
    uint32_t begin;
    uint32_t end;

    uint32_t size() const { return end - begin; }
  };

  Run bucket() const { return {bucket_ == 0 ? 0 : ends_[bucket_ - 1], ends_[bucket_]}; }
  JoinShape ShapeOf(Run bucket) const;
  // Both fill the tile, and return how many of its first entries have partners.
  size_t TakeSmallBuckets();
  size_t TakeCrowdedBlock();
  // Copies these items to the tile from `at` on.
  void Load(Run run, size_t at);
  // Orders each side's items from `from` on by group.
  void SortByGroup(Run bucket, uint32_t from);
  // Whether all these items were in one group when SortByGroup ran, and `item` is in it now.
  bool AllInGroupOf(Run run, uint32_t item) const;

  const std::span<const Signature> signatures_;
  const JoinShape shape_;
  const Bands& bands_;
  const uint32_t max_flips_;
  Components* const groups_;

  uint32_t band_ = 0;
  std::vector<uint32_t> keys_;   // By item. After the sort, SortByGroup's groups by position.
  std::vector<uint32_t> order_;  // The items, bucket after bucket.
  std::vector<uint32_t> ends_;   // Of each bucket in order_.
  size_t bucket_ = 0;
  // In a crowded bucket, the rows in hand and the first column that they have yet to meet.
  Run rows_{};
  uint32_t column_ = 0;

  std::unique_ptr<simd::SignatureTile> tile_;
  std::vector<uint32_t> tile_items_;
  std::vector<simd::SignatureTile::Match> matches_;
};

}  // namespace sixhop
