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
    answered = Walk({space, options, k}, route);
    if (options.diagnostics) {
      diagnostics.hops.assign(walker_.hops().begin(), walker_.hops().end());
      diagnostics.hops[0] += gleaning_hops_;
    }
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

bool Searcher::WalkFinely(const Request& request, Route& route, const Matches* matches) {
  const SearchSpace& space = request.space;
  const bool screened = space.edge_sketches != nullptr && space.edge_sketches->Fit(space.vectors);
  if (screened) prefilter_.Aim(*space.edge_sketches, space.vectors.codebook(), scorer_.query());
  Effort& effort = route.effort;
  do {
    effort.ceiling = scorer_.ScoreOf(request.options.max_distance.value_or(kInfinity));
    walker_.Start(space.graph, space.graph.entry(), space.matches.slots->size(), scorer_,
                  screened ? &prefilter_ : nullptr);
    walker_.DescendTo(0, effort.upper_ef, effort.upper_margin);
    bool ended = walker_.Walk(0, effort, matches);
    if (!ended && route.probe) {
      route = Replan(request);
      ended = route.plan != Plan::kScan && walker_.Resume(effort);
    }
    if (!ended) return false;
  } while (walker_.RefineIfCoarse());
  return true;
}

Route Searcher::Replan(const Request& request) const {
  const std::span<const Slot> met = walker_.met();
  const double matching =
      std::ranges::count_if(met, [&](Slot slot) { return request.space.matches.Contains(slot); });
  Census census = request.space.census;
  // With a standard error added, chance alone seldom leads to a scan.
  census.local_share = std::min(1.0, (matching + std::sqrt(matching + 1)) / met.size());
  return PlanSearch(census, request.options, request.k);
}

bool Searcher::Walk(const Request& request, Route route) {
  const SearchSpace& space = request.space;
  const uint32_t k = request.k;
  const Graph& graph = space.graph;
  gleaning_hops_ = 0;
  // Where every slot is a match, the walk need not look any of them up.
  const bool all_match = space.census.matches == space.matches.slots->size();
  const Matches* matches = all_match || route.gleaning ? nullptr : &space.matches;
  if (!WalkFinely(request, route, matches)) return false;
  if (matches != nullptr && !walker_.CoversMatches()) return false;
  if (walker_.saturated() && ScanIsAffordable(space.census, walker_.met().size())) return false;
  if (route.gleaning) {
    // Gleaning does not seek far, and by now the walk has met enough nodes to tell if it must.
    route = Replan(request);
    if (route.plan == Plan::kScan) return false;
    const bool gleaned = gleaner_.Glean(walker_, graph, scorer_, space.matches, *route.gleaning);
    gleaning_hops_ = gleaner_.hops();
    if (!gleaned) return false;
  }

  const float max_distance = request.options.max_distance.value_or(kInfinity);
  shortlist_.Start(scorer_, space.points, k, max_distance);
  const Pool& pool = route.gleaning ? gleaner_.pool() : walker_.pool();
  for (size_t i = 0; i < pool.size(); ++i) {
    // A gleaned node stands in the pool once for each of its copies that matches.
    if (i > 0 && pool.slot(i) == pool.slot(i - 1)) continue;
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
