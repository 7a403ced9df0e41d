#include "core/search/searcher.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sixhop {
namespace {

// A scan gathers this many slots at a time, and notices cancellation in between.
constexpr size_t kScanBlockSlots = 8'192;
// With sketches, which need a tight cutoff, blocks start this small and double.
constexpr size_t kFirstScreenedBlockSlots = 256;
// A block of sketches takes as long as this many codes.
constexpr int kMinMatchesToScreen = 4;
constexpr float kScanDeviations = 3;
// Scores of distances this small underflow, which blinds a walk.
constexpr float kMinWalkDistance = 1e-16F;

}  // namespace

absl::StatusOr<std::span<const Neighbour>> Searcher::Search(
    const SearchSpace& space, std::span<const float> query, uint32_t k,
    const SearchOptions& options, const Cancellation& cancellation, Diagnostics& diagnostics) {
  const Route route = PlanSearch(space.census, options, k);
  const float max_distance = options.max_distance.value_or(kInfinity);
  const Scorer::Counts before = scorer_.counts();
  diagnostics.plan = route.plan;
  const uint64_t sketches_before = prefilter_.count() + scanned_sketches_;
  scorer_.Aim(space.vectors, query);

  bool answered = false;
  if (route.plan == Plan::kWalk || route.plan == Plan::kFilteredWalk) {
    const Route walk = route.probe ? Probe(space, route.effort, options, k) : route;
    answered = walk.plan != Plan::kScan && Walk(space, walk.effort, k, max_distance, route.probe);
    if (options.diagnostics) diagnostics.hops.assign(walker_.hops().begin(), walker_.hops().end());
    if (!answered) diagnostics.plan = Plan::kWalkThenScan;
  }
  if (!answered) {
    // A scan is right on codes however coarse they are, and faster than on originals.
    if (scorer_.refined()) scorer_.Aim(space.vectors, query);
    shortlist_.Start(scorer_, space.points, k, max_distance);
    SIXHOP_RETURN_IF_ERROR(ScanMatches(space, route.plan == Plan::kExact, cancellation));
  }
  const std::span<const Neighbour> nearest = shortlist_.Settle();
  SIXHOP_RETURN_IF_ERROR(space.vectors.status());

  diagnostics.sketch_distance_count = prefilter_.count() + scanned_sketches_ - sketches_before;
  diagnostics.code_distance_count = scorer_.counts().code - before.code;
  diagnostics.exact_distance_count = scorer_.counts().exact - before.exact;
  diagnostics.vector_count = space.census.vectors;
  diagnostics.match_count = space.census.matches;
  return nearest;
}

bool Searcher::WalkFinely(const SearchSpace& space, const Effort& effort, const Matches* matches,
                          bool from_the_top) {
  const bool screened = space.edge_sketches != nullptr && space.edge_sketches->Fit(space.vectors);
  if (screened) prefilter_.Aim(*space.edge_sketches, space.vectors.codebook(), scorer_.query());
  while (true) {
    if (from_the_top) {
      walker_.Start(space.graph, space.graph.entry(), space.matches.slots->size(), scorer_,
                    screened ? &prefilter_ : nullptr);
      walker_.DescendTo(0, effort.upper_ef, effort.upper_margin);
    }
    if (!walker_.Walk(0, effort, matches)) return false;
    if (!walker_.NeedsRefining()) return true;
    scorer_.Refine();
    from_the_top = true;
  }
}

Route Searcher::Probe(const SearchSpace& space, const Effort& effort, const SearchOptions& options,
                      uint32_t k) {
  WalkFinely(space, effort, nullptr, /*from_the_top=*/true);
  const std::span<const Slot> met = walker_.met();
  Census census = space.census;
  census.local_share =
      std::ranges::count_if(met, [&](Slot slot) { return space.matches.Contains(slot); }) /
      static_cast<double>(met.size());
  return PlanSearch(census, options, k);
}

bool Searcher::Walk(const SearchSpace& space, Effort effort, uint32_t k, float max_distance,
                    bool probed) {
  const Graph& graph = space.graph;
  // Where every slot is a match, the walk need not look any of them up.
  const bool all_match = space.census.matches == space.matches.slots->size();
  const Matches* matches = all_match ? nullptr : &space.matches;
  effort.ceiling = scorer_.ScoreOf(max_distance);
  if (!WalkFinely(space, effort, matches, /*from_the_top=*/!probed)) return false;
  if (matches != nullptr && !walker_.CoversMatches()) return false;
  if (walker_.saturated() && ScanIsAffordable(space.census, walker_.met().size())) return false;

  shortlist_.Start(scorer_, space.points, k, max_distance);
  const Pool& pool = walker_.pool();
  for (size_t i = 0; i < pool.size(); ++i) {
    space.matches.ForEachAt(graph, pool.slot(i), k,
                            [&](Slot slot) { shortlist_.Offer(pool.score(i), slot); });
  }
  shortlist_.Settle();

  slots_.clear();
  for (const Slot slot : space.pending) {
    if (space.matches.Contains(slot)) slots_.push_back(slot);
  }
  shortlist_.Scan(slots_);
  const std::span<const Neighbour> nearest = shortlist_.Settle();
  if (nearest.size() < k) return max_distance < kInfinity;
  const float farthest = std::abs(nearest.back().distance);
  return farthest == 0 || farthest > kMinWalkDistance;
}

uint64_t Searcher::ScreenWord(const VectorTable& vectors, size_t word, uint64_t slots) {
  constexpr uint64_t kLanes = (uint64_t{1} << simd::kSketchLanes) - 1;
  // A step's error is orthogonal to it, so it meets no more of the query than their distance.
  const float centre = screener_.centre_score();
  const float allowance =
      screener_.Allowance(kScanDeviations, std::min(centre, shortlist_.cutoff()));
  for (size_t first = 0; first < 64; first += simd::kSketchLanes) {
    if (std::popcount(slots >> first & kLanes) < kMinMatchesToScreen) continue;
    const uint8_t* block = vectors.sketches()[(word * 64 + first) / simd::kSketchLanes];
    const uint64_t passed = screener_.Screen(block, allowance, shortlist_.cutoff() - centre);
    slots &= ~((kLanes ^ passed) << first);
    scanned_sketches_ += simd::kSketchLanes;
  }
  return slots;
}

absl::Status Searcher::ScanMatches(const SearchSpace& space, bool exact,
                                   const Cancellation& cancellation) {
  const std::span<const uint64_t> words = space.matches.slots->words();
  const bool screened = !exact && space.vectors.sketched();
  if (screened) screener_.Aim(space.vectors.codebook(), scorer_.query(), SketchUse::kScan);
  slots_.resize(kScanBlockSlots + 64);
  size_t block = screened ? kFirstScreenedBlockSlots : kScanBlockSlots;
  for (size_t word = 0; word < words.size(); block = std::min(2 * block, kScanBlockSlots)) {
    if (word > 0) SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    size_t count = 0;
    for (size_t seen = 0; word < words.size() && seen < block; ++word) {
      uint64_t bits = words[word];
      seen += std::popcount(bits);
      if (screened && std::popcount(bits) >= kMinMatchesToScreen &&
          shortlist_.cutoff() < kInfinity && screener_.Resolves(shortlist_.cutoff())) {
        bits = ScreenWord(space.vectors, word, bits);
      }
      for (; bits != 0; bits &= bits - 1) {
        const Slot slot = word * 64 + std::countr_zero(bits);
        slots_[count] = slot;
        count += static_cast<size_t>(slot != space.matches.excluded);
      }
    }
    if (exact) {
      shortlist_.Measure({slots_.data(), count});
    } else {
      shortlist_.Scan({slots_.data(), count});
      if (screened) shortlist_.Settle();
    }
  }
  return absl::OkStatus();
}

}  // namespace sixhop
