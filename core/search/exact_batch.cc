#include "core/search/exact_batch.h"

#include <algorithm>
#include <cmath>

#include "core/vectors/tile.h"

namespace sixhop {
namespace {

// A tile stays in the second-level cache.
constexpr size_t kTileBytes = size_t{256} << 10;
constexpr size_t kMaxTileColumns = 1'024;
constexpr size_t kPrefetchDistanceCodes = 4;
// Doubtful slots wait for a tighter cutoff, up to this many beyond k.
constexpr size_t kMaxDoubtfulSlots = 8'192;
// Covers the rounding in the rotation and in the products, as a share of the query's norm.
constexpr float kRounding = 1e-4F;

// One query's progress through the tiles.
class Query {
 public:
  void Start(const SearchSpace& space, std::span<const float> query, uint32_t k,
             float max_distance) {
    scorer_.Aim(space.vectors, query);
    shortlist_.Start(scorer_, space.points, k, max_distance);
    k_ = k;
    dot_ = space.vectors.codebook().metric() == Metric::kDot;
    const simd::ByteQuery& bytes = scorer_.byte_query();
    const Projected& projected = scorer_.query();
    const double step = bytes.product_weight / (dot_ ? -1.0 : -2.0);
    double squares = 0;
    for (size_t i = 0; i < bytes.coordinates; ++i) {
      const double error = step * bytes.bytes[i] - double{projected.norm} * projected.direction[i];
      squares += error * error;
    }
    own_error_ = std::sqrt(squares) + kRounding * projected.norm;
  }

  const Scorer& scorer() const { return scorer_; }

  // `row` is this query's in the tile's last product.
  void Take(Tile& tile, size_t row, std::span<const Slot> slots) {
    const float allowance = Allowance();
    bool offered = false;
    for (const simd::TileHit hit : tile.Within(row, allowance, shortlist_.cutoff())) {
      doubtful_.emplace_back(hit.score, slots[hit.column]);
      // The likely ones are measured at once, to tighten the cutoff.
      const float score = hit.score + allowance * tile.error(hit.column);
      if (score >= shortlist_.cutoff()) continue;
      shortlist_.Offer(score, slots[hit.column]);
      offered = true;
    }
    if (offered) shortlist_.Settle();
    if (doubtful_.size() > 2 * k_ + kMaxDoubtfulSlots) Resolve();
  }

  std::vector<Neighbour> Finish() {
    Resolve();
    const std::span<const Neighbour> nearest = shortlist_.Settle();
    return {nearest.begin(), nearest.end()};
  }

 private:
  // By Cauchy and Schwarz, times a code's error. That error is orthogonal to its vector, so it
  // meets no more of the query than their distance. The query's own error meets the whole code.
  float Allowance() const {
    const float norm = scorer_.query().norm;
    const float across =
        dot_ ? norm : std::min(norm, std::sqrt(std::max(shortlist_.cutoff(), 0.0F)));
    return (dot_ ? 1 : 2) * (across + own_error_ / Tile::kMinErrorShare);
  }

  void Resolve() {
    std::vector<Slot> slots;
    for (const auto& [least, slot] : doubtful_) {
      if (!(least > shortlist_.cutoff())) slots.push_back(slot);
    }
    doubtful_.clear();
    shortlist_.Measure(slots);
  }

  Scorer scorer_;
  Shortlist shortlist_;
  size_t k_ = 0;
  bool dot_ = false;
  float own_error_ = 0;
  std::vector<std::pair<float, Slot>> doubtful_;  // With the least that each could score.
};

absl::Status PassOver(const VectorTable& vectors, std::span<const Slot> slots,
                      std::span<Query> queries, const Cancellation& cancellation) {
  const Codebook& codebook = vectors.codebook();
  const size_t panels = kTileBytes / codebook.coordinates() / simd::kPanelColumns;
  const size_t width =
      std::clamp(panels * simd::kPanelColumns, simd::kPanelColumns, kMaxTileColumns);
  std::vector<simd::ByteQuery> bytes;
  for (const Query& query : queries) bytes.push_back(query.scorer().byte_query());
  Tile tile;
  for (size_t begin = 0; begin < slots.size(); begin += width) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    const size_t end = std::min(slots.size(), begin + width);
    tile.Reset(end - begin, codebook.coordinates());
    for (size_t i = begin; i < end; ++i) {
      vectors.PrefetchCode(slots[std::min(i + kPrefetchDistanceCodes, end - 1)]);
      tile.AddCode(vectors.code(slots[i]), codebook.metric() == Metric::kDot);
    }
    for (size_t first = 0; first < queries.size(); first += simd::kTileRows) {
      const size_t rows = std::min(simd::kTileRows, queries.size() - first);
      tile.Multiply(std::span(bytes).subspan(first, rows));
      for (size_t r = 0; r < rows; ++r) queries[first + r].Take(tile, r, slots.subspan(begin));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::vector<Neighbour>>> SearchExactly(const SearchSpace& space,
                                                                  std::span<const float> queries,
                                                                  uint32_t k, float max_distance,
                                                                  const Cancellation& cancellation,
                                                                  Scorer::Counts* counts) {
  const size_t dimension = space.vectors.codebook().dimension();
  const size_t count = queries.size() / dimension;
  std::vector<Slot> slots = space.matches.slots->Members();
  std::erase(slots, space.matches.excluded);
  std::vector<std::vector<Neighbour>> answers;
  while (answers.size() < count) {
    std::vector<Query> group(std::min(kExactBatchQueries, count - answers.size()));
    for (size_t i = 0; i < group.size(); ++i) {
      group[i].Start(space, queries.subspan((answers.size() + i) * dimension, dimension), k,
                     max_distance);
    }
    SIXHOP_RETURN_IF_ERROR(PassOver(space.vectors, slots, group, cancellation));
    for (Query& query : group) {
      answers.push_back(query.Finish());
      if (counts == nullptr) continue;
      counts->code += slots.size();
      counts->exact += query.scorer().counts().exact;
    }
  }
  SIXHOP_RETURN_IF_ERROR(space.vectors.status());
  return answers;
}

}  // namespace sixhop
