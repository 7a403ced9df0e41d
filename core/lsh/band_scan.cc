#include "core/lsh/band_scan.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sixhop {
namespace {

using Tile = simd::SignatureTile;

// A larger bucket is crowded, and is compared one block of rows and one of columns at a time.
constexpr uint32_t kBlockItems = Tile::kCapacity / 2;
// A few rows link most of a crowded bucket's near-copies, after which the rest can pass them over.
constexpr uint32_t kLinkingRows = 16;
constexpr uint32_t kRowsPerGroupSort = 8 * kBlockItems;
constexpr uint32_t kPrefetchItems = 24;
constexpr uint32_t kKeyMixer = 0x9E3779B1;

}  // namespace

BandScan::BandScan(std::span<const Signature> signatures, JoinShape shape, const Bands& bands,
                   uint32_t max_flips, Components* groups)
    : signatures_(signatures),
      shape_(shape),
      bands_(bands),
      max_flips_(max_flips),
      groups_(groups),
      tile_(std::make_unique<Tile>()),
      tile_items_(Tile::kCapacity),
      matches_(size_t{kBlockItems} * kBlockItems) {}

void BandScan::Start(uint32_t band) {
  band_ = band;
  bucket_ = 0;
  keys_.resize(shape_.size);
  order_.resize(shape_.size);
  bands_.Keys(band, signatures_, keys_.data());
  // With more keys than this, some share a bucket. That adds a few comparisons, and no candidate.
  const uint32_t bits =
      std::clamp<uint32_t>(std::bit_width(shape_.size / 4), 1, bands_.band_bits());
  const uint32_t mixer = bits < bands_.band_bits() ? kKeyMixer : uint32_t{1} << (32 - bits);
  ends_.assign(size_t{1} << bits, 0);
  for (uint32_t& key : keys_) ++ends_[key = key * mixer >> (32 - bits)];
  uint32_t total = 0;
  for (uint32_t& end : ends_) total += std::exchange(end, total);
  // The sort is stable, so a bucket's items are in the order of the sides.
  for (uint32_t item = 0, size = shape_.size; item < size; ++item) {
    order_[ends_[keys_[item]]++] = item;
  }
}

double BandScan::progress() const {
  if (done()) return 1;
  return static_cast<double>(std::max(bucket().begin, rows_.begin)) / shape_.size;
}

JoinShape BandScan::ShapeOf(Run bucket) const {
  if (shape_.right_begin == 0 && shape_.left_end == shape_.size) {
    return {bucket.size(), bucket.size(), 0};
  }
  const std::span items = std::span(order_).subspan(bucket.begin, bucket.size());
  const auto below = [&](uint32_t limit) -> uint32_t {
    return std::ranges::partition_point(items, [&](uint32_t item) { return item < limit; }) -
           items.begin();
  };
  return {bucket.size(), below(shape_.left_end), below(shape_.right_begin)};
}

void BandScan::Load(Run run, size_t at) {
  const uint32_t last = shape_.size - 1;
  const uint32_t* order = order_.data();
  const Signature* signatures = signatures_.data();
  Tile& tile = *tile_;
  for (uint32_t position = run.begin; position < run.end; ++position, ++at) {
    __builtin_prefetch(&signatures[order[std::min(position + kPrefetchItems, last)]]);
    const uint32_t item = order[position];
#pragma GCC unroll 8
    for (size_t w = 0; w < simd::kSignatureWords; ++w)
      tile.words[w][at] = signatures[item].words[w];
    tile.tags[at] = groups_ != nullptr ? groups_->Root(item) : item;
    tile_items_[at] = item;
  }
}

size_t BandScan::TakeSmallBuckets() {
  // Whole buckets are loaded in one run, those without a pair too, which keeps the loop tight.
  const uint32_t begin = bucket().begin;
  uint32_t end = begin;
  for (; !done(); ++bucket_) {
    const Run run = {end, ends_[bucket_]};
    if (run.size() > kBlockItems || run.end - begin > Tile::kCapacity) break;
    const JoinShape shape = ShapeOf(run);
    const uint32_t at = run.begin - begin;
    for (uint32_t i = 0; i < shape.size; ++i) {
      const uint32_t first = i < shape.left_end ? std::max(i + 1, shape.right_begin) : shape.size;
      tile_->partners[at + i] = {static_cast<uint16_t>(at + first),
                                 static_cast<uint16_t>(at + shape.size)};
    }
    end = run.end;
  }
  Load({begin, end}, 0);
  return end - begin;
}

void BandScan::SortByGroup(Run bucket, uint32_t from) {
  const JoinShape shape = ShapeOf(bucket);
  std::vector<std::pair<uint32_t, uint32_t>> members;
  for (const uint32_t side_end : {shape.right_begin, shape.left_end, shape.size}) {
    members.clear();
    for (uint32_t position = from; position < bucket.begin + side_end; ++position) {
      members.emplace_back(groups_->Root(order_[position]), order_[position]);
    }
    if (!std::ranges::is_sorted(members)) std::ranges::sort(members);
    for (const auto& [root, item] : members) {
      keys_[from] = root;
      order_[from++] = item;
    }
  }
}

bool BandScan::AllInGroupOf(Run run, uint32_t item) const {
  const uint32_t root = keys_[run.begin];
  return std::all_of(&keys_[run.begin], &keys_[run.begin] + run.size(),
                     [&](uint32_t other) { return other == root; }) &&
         groups_->Root(root) == groups_->Root(item);
}

size_t BandScan::TakeCrowdedBlock() {
  const Run all = bucket();
  const JoinShape shape = ShapeOf(all);
  if (rows_.size() == 0 || column_ == all.end) {
    const uint32_t next = rows_.size() == 0 ? all.begin : rows_.end;
    const uint32_t done_rows = next - all.begin;
    if (done_rows == shape.left_end) {
      rows_ = {};
      ++bucket_;
      return 0;
    }
    if (groups_ != nullptr && done_rows % kRowsPerGroupSort <= kLinkingRows) SortByGroup(all, next);
    const uint32_t count = groups_ != nullptr && done_rows == 0 ? kLinkingRows : kBlockItems;
    rows_ = {next, next + std::min(count, shape.left_end - done_rows)};
    column_ = std::max(next, all.begin + shape.right_begin);
  }

  const uint32_t first_row = order_[rows_.begin];
  const bool rows_united = groups_ != nullptr && AllInGroupOf(rows_, first_row);
  Run columns;
  do {
    if (column_ == all.end) return 0;
    columns = {column_, std::min(column_ + kBlockItems, all.end)};
    column_ = columns.end;
  } while (rows_united && AllInGroupOf(columns, first_row));

  Load(rows_, 0);
  Load(columns, kBlockItems);
  for (uint32_t i = 0; i < rows_.size(); ++i) {
    const uint32_t first = std::clamp(rows_.begin + i + 1, columns.begin, columns.end);
    tile_->partners[i] = {static_cast<uint16_t>(kBlockItems + first - columns.begin),
                          static_cast<uint16_t>(kBlockItems + columns.size())};
  }
  return rows_.size();
}

uint64_t BandScan::Step(std::vector<ItemPair>& candidates) {
  const size_t rows = bucket().size() > kBlockItems ? TakeCrowdedBlock() : TakeSmallBuckets();
  // Only the first band that a pair shares reports it, so nothing has to remember it. But linking
  // cannot wait for that band, which another thread may only just have begun.
  const bool linking = groups_ != nullptr && rows_.size() > 0 && rows_.begin == bucket().begin;
  const auto bands = bands_.masks().first(band_ + 1).subspan(linking ? band_ : 0);
  const size_t count =
      simd::BestHashingKernels().match(*tile_, rows, max_flips_, bands, matches_.data());
  for (const auto [row, partner] : std::span(matches_).first(count)) {
    const auto [left, right] = std::minmax(tile_items_[row], tile_items_[partner]);
    candidates.push_back({left, right, 0});
  }
  uint64_t compared = 0;
  for (const auto [begin, end] : std::span(tile_->partners).first(rows)) compared += end - begin;
  return compared;
}

}  // namespace sixhop
