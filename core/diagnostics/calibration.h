// From what searches missed at each level of effort, to the level that a target recall needs.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/search/planner.h"

namespace sixhop {

// The ladder of efforts that are measured. Each rung has twice the scale of the one below.
inline constexpr size_t kRungs = 11;
static_assert(EffortLevel::kMinScale * (1 << (kRungs - 1)) == EffortLevel::kMaxScale);
// A fraction lies between two rungs.
EffortLevel LevelAt(float rung);

// At each rung, the share of the true neighbours that a search misses.
using Misses = std::array<float, kRungs>;
// At each rung, what a search costs, in scanned codes.
using Costs = std::array<float, kRungs>;

// One query's way up the ladder.
struct Climb {
  Misses misses{};
  Costs costs{};  // Above the rung where it stopped, the same as there.
  float kth_distance = 0;
};

// The least level at which `misses` meet the target, or one that scans.
EffortLevel LevelFor(const Misses& misses, const Costs& costs, float target_recall);
// The level for a target about which nothing was measured. It errs towards effort.
EffortLevel CautiousLevel(float target_recall);

// Sums over the misses of some queries.
struct Evidence {
  void Add(const Climb& climb);
  Evidence& operator+=(const Evidence& other);
  // Whether queries could have given these sums.
  bool IsValid() const;

  float count = 0;
  Misses sums{};
  Misses squares{};
  Costs cost_sums{};
  // Of one figure for each query, which tells harder traffic from easier.
  float hardness_sum = 0;
  float hardness_squares = 0;
  float farthest = 0;  // The largest k-th distance.
};

// What to expect of the next queries.
struct Forecast {
  Misses misses;  // With a margin for the size of the sample.
  Costs costs;
  // A query whose k-th hit is further away is unlike all that were measured.
  float farthest = 0;
  // Whether it rests on stored points that may be unlike new queries.
  bool doubtful = false;
};

// What is known of one kind of search on one graph. Stored points stand in for queries at first.
// Live queries join them where they are alike, and replace them where they are not.
struct RecallCurve {
  static constexpr size_t kMaxLiveBlocks = 64;

  void AddLive(const Climb& climb);
  // Forgets the graph. If live queries were harder than stored points, that is remembered until
  // enough new ones have come.
  void Outdate();
  // Absent with too few queries.
  std::optional<Forecast> Predict() const;

  Evidence stored;
  uint32_t stored_doubtful = 0;
  std::vector<Evidence> live;  // The latest queries in blocks, oldest first.
  Evidence outdated;
};

}  // namespace sixhop
