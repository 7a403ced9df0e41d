#include "core/diagnostics/calibration.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace sixhop {
namespace {

// The unmeasured effort at a scale of 1 reaches about this on text, the hardest of the usual data.
// Above it, the scale goes with this power of the misses.
constexpr float kCautiousRecall = 0.98F;
constexpr float kCautiousPower = -1.3F;

constexpr float kBlockQueries = 64;
// So many queries can show that more effort is needed, and so many that less is enough.
constexpr float kMinQueries = 16;
constexpr float kMinEasierQueries = 256;
// In standard errors: the margin of a bound, a difference between live and stored queries, and a
// change among live ones, which is sought in many places.
constexpr float kMarginErrors = 1.5F;
constexpr float kUnlikeErrors = 3;
constexpr float kChangeErrors = 4;
// A sample without a miss has no spread to go by. So each counts as having missed this much of one
// more query, which falls by this factor at each rung past the last real miss.
constexpr float kUnseenMiss = 0.5F;
constexpr float kUnseenMissDecay = 0.4F;
// However easy live queries are, such as stored vectors that find themselves, the next may be like
// the data. So the misses to expect stay above this share of the stored points'.
constexpr float kMinShareOfStored = 0.6F;
constexpr float kMaxDoubtfulShare = 0.25F;

Evidence Total(std::span<const Evidence> blocks) {
  Evidence total;
  for (const Evidence& block : blocks) total += block;
  return total;
}

// By how many standard errors `a` is harder than `b`. Zero where there are too few queries to say.
float Excess(const Evidence& a, const Evidence& b) {
  if (std::min(a.count, b.count) < kMinQueries) return 0;
  const double count = a.count + b.count;
  const double mean = (a.hardness_sum + b.hardness_sum) / count;
  const double variance = (a.hardness_squares + b.hardness_squares) / count - mean * mean;
  if (variance <= 0) return 0;
  return (a.hardness_sum / a.count - b.hardness_sum / b.count) /
         std::sqrt(variance * (1 / a.count + 1 / b.count));
}

// The blocks since the traffic last changed.
Evidence SinceLastChange(std::span<const Evidence> blocks) {
  size_t change = 0;
  float clearest = kChangeErrors;
  for (size_t i = 1; i < blocks.size(); ++i) {
    const Evidence after = Total(blocks.subspan(i));
    const float excess = Excess(after, Total(blocks.first(i)));
    if (std::abs(excess) <= clearest || (excess < 0 && after.count < kMinEasierQueries)) continue;
    clearest = std::abs(excess);
    change = i;
  }
  return change == 0 ? Total(blocks) : SinceLastChange(blocks.subspan(change));
}

Misses UpperBound(const Evidence& evidence) {
  Misses bound;
  float unseen = kUnseenMiss;
  for (size_t r = 0; r < kRungs; ++r) {
    const float mean = evidence.sums[r] / evidence.count;
    const float variance = std::max(0.0F, evidence.squares[r] / evidence.count - mean * mean);
    if (r > 0 && mean == 0) unseen *= kUnseenMissDecay;
    bound[r] =
        mean + kMarginErrors * std::sqrt(variance / evidence.count) + unseen / evidence.count;
  }
  return bound;
}

void RaiseTo(Misses& bound, float share, const Evidence& evidence) {
  if (evidence.count == 0) return;
  for (size_t r = 0; r < kRungs; ++r) {
    bound[r] = std::max(bound[r], share * evidence.sums[r] / evidence.count);
  }
}

}  // namespace

EffortLevel LevelAt(float rung) {
  return {EffortLevel::kMinScale * std::exp2(rung), /*measured=*/true};
}

EffortLevel LevelFor(const Misses& misses, const Costs& costs, float target_recall) {
  const float allowed = 1 - target_recall;
  size_t rung = kRungs;
  while (rung > 0 && misses[rung - 1] < allowed) --rung;
  if (rung == kRungs) return LevelAt(rung);
  if (rung == 0) return {EffortLevel::kMinScale, /*measured=*/true, costs[0]};
  // Misses fall ever faster, so a straight line through their logarithms would promise too much.
  const float below = std::sqrt(misses[rung - 1]);
  const float part = (below - std::sqrt(allowed)) / (below - std::sqrt(misses[rung]));
  EffortLevel level = LevelAt(rung - 1 + part);
  level.cost = std::lerp(costs[rung - 1], costs[rung], part);
  return level;
}

EffortLevel CautiousLevel(float target_recall) {
  if (target_recall <= kCautiousRecall) return {};
  return {std::pow((1 - target_recall) / (1 - kCautiousRecall), kCautiousPower)};
}

void Evidence::Add(const Climb& climb) {
  const Misses& misses = climb.misses;
  farthest = std::max(farthest, climb.kth_distance);
  // Misses at the higher rungs are fewer, and decide the higher targets.
  float hardness = 0;
  for (size_t r = 0; r < kRungs; ++r) {
    sums[r] += misses[r];
    squares[r] += misses[r] * misses[r];
    cost_sums[r] += climb.costs[r];
    hardness += (r + 1) * misses[r];
  }
  ++count;
  hardness_sum += hardness;
  hardness_squares += hardness * hardness;
}

Evidence& Evidence::operator+=(const Evidence& other) {
  for (size_t r = 0; r < kRungs; ++r) {
    sums[r] += other.sums[r];
    squares[r] += other.squares[r];
    cost_sums[r] += other.cost_sums[r];
  }
  count += other.count;
  farthest = std::max(farthest, other.farthest);
  hardness_sum += other.hardness_sum;
  hardness_squares += other.hardness_squares;
  return *this;
}

bool Evidence::IsValid() const {
  const auto is_sum = [&](float sum) { return sum >= 0 && sum <= count; };
  const auto is_cost = [](float sum) { return sum >= 0 && std::isfinite(sum); };
  return std::isfinite(count + hardness_sum + hardness_squares + farthest) &&
         std::ranges::all_of(sums, is_sum) && std::ranges::all_of(squares, is_sum) &&
         std::ranges::all_of(cost_sums, is_cost);
}

void RecallCurve::AddLive(const Climb& climb) {
  if (live.empty() || live.back().count >= kBlockQueries) {
    if (live.size() == kMaxLiveBlocks) live.erase(live.begin());
    live.emplace_back();
  }
  live.back().Add(climb);
  if (live.size() * kBlockQueries > kMinEasierQueries) outdated = {};
}

void RecallCurve::Outdate() {
  if (const Evidence recent = SinceLastChange(live); Excess(recent, stored) > kUnlikeErrors) {
    outdated = recent;
  }
  stored = {};
  stored_doubtful = 0;
  live = {};
}

std::optional<Forecast> RecallCurve::Predict() const {
  Evidence evidence = SinceLastChange(live);
  const float excess = Excess(evidence, stored);
  if (std::abs(excess) <= kUnlikeErrors) {
    evidence += stored;
  } else if (excess < 0 && evidence.count < kMinEasierQueries) {
    evidence = stored;
  }
  if (evidence.count < kMinQueries) return std::nullopt;
  Misses bound = UpperBound(evidence);
  RaiseTo(bound, kMinShareOfStored, stored);
  RaiseTo(bound, 1, outdated);
  const bool doubtful =
      stored_doubtful > kMaxDoubtfulShare * stored.count && Total(live).count < kMinEasierQueries;
  Costs costs = evidence.cost_sums;
  for (float& cost : costs) cost /= evidence.count;
  return Forecast{bound, costs, evidence.farthest, doubtful};
}

}  // namespace sixhop
