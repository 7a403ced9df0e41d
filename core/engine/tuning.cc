#include "core/engine/tuning.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace sixhop {
namespace {

// Each class of filters passes half as much as the one before.
constexpr double kFirstClassShare = 0.6;
constexpr uint8_t kShareClasses = 7;
// Past this age, a measurement may only raise the cautious effort.
constexpr double kMaxTrustedAge = 0.5;
// How many hits lie within a max_distance is unknown, so such a search goes by this k.
constexpr uint32_t kRangeK = 10;

}  // namespace

SearchKind SearchKind::Of(uint32_t k, const Census& census) {
  // Two classes for each doubling of k.
  SearchKind kind = {static_cast<uint8_t>(std::bit_width(uint64_t{k} * k))};
  if (!census.filtered) return kind;
  kind.share_class = 1;
  while (kind.share_class < kShareClasses &&
         census.matches << (kind.share_class - 1) < kFirstClassShare * census.vectors) {
    ++kind.share_class;
  }
  if (Gleans(census, k)) kind.share_class += kShareClasses;
  return kind;
}

double Vintage::Age(const View& view) const {
  if (view.graph_generation != graph_generation || vector_count == 0) {
    return std::numeric_limits<double>::infinity();
  }
  // A search may hold a view from before the measurement.
  const auto changes = static_cast<int64_t>(view.vector_changes - vector_changes);
  return std::abs(static_cast<double>(changes)) / vector_count;
}

Advice Tuning::Advise(const View& view, const Census& census, const SearchOptions& options) {
  const float target = options.target_recall.value_or(view.options.target_recall);
  const uint32_t k = options.max_distance ? std::min(options.k, kRangeK) : options.k;
  if (target == 1 || census.vectors < kMinMeasuredVectors) return {CautiousLevel(target)};
  const SearchKind kind = SearchKind::Of(k, census);

  std::unique_lock lock(mutex_);
  Entry& found = entries_[kind];
  const Entry entry = found;
  const bool wishes =
      !entry.wished && options.filter.size() <= kMaxFilterBytes && MayWalk(census, k);
  if (wishes) {
    found.wished = true;
    wishes_.push_back({kind, k, std::string(options.filter)});
  }
  lock.unlock();
  if (wishes) on_wish_();

  if (!entry.forecast) return {CautiousLevel(target)};
  const EffortLevel level = LevelFor(entry.forecast->misses, entry.forecast->costs, target);
  const EffortLevel cautious = {.scale = std::max(level.scale, CautiousLevel(target).scale)};
  if (options.max_distance || entry.forecast->doubtful ||
      entry.vintage.Age(view) > kMaxTrustedAge) {
    return {cautious};
  }
  // Under dot, a distance tells more of the query's length than of its hardness.
  return {level, census.dot ? kInfinity : entry.forecast->farthest, cautious};
}

std::vector<Tuning::Wish> Tuning::TakeWishes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(wishes_, {});
}

void Tuning::Publish(SearchKind kind, const std::optional<Forecast>& forecast,
                     const Vintage& vintage, bool complete) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[kind];
  entry.wished = entry.wished || complete;
  if (!forecast) return;
  entry.forecast = forecast;
  entry.vintage = vintage;
}

void Tuning::Reopen(SearchKind kind) {
  const std::lock_guard lock(mutex_);
  entries_[kind].wished = false;
}

}  // namespace sixhop
