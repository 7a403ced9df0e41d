#include "core/search/join_graph.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/search/exact_batch.h"
#include "core/search/join_scan.h"

namespace sixhop {
namespace {

constexpr uint32_t kMinJoinEf = 24;
constexpr uint32_t kMaxTriedEf = 768;
constexpr uint32_t kSearchesPerTask = 64;

constexpr size_t kTrialTasks = 4;
constexpr size_t kTrialSearches = kTrialTasks * kSearchesPerTask;
constexpr uint32_t kTrialNeighbours = 128;
// The trial is widened until it may miss this many pairs, so that luck does not decide it.
constexpr double kMinAllowedMisses = 10;
// Of the misses that the target allows. The rest is a margin for the sample's error.
constexpr double kTrialMissShare = 0.5;

// Nanoseconds, measured with AVX-512.
constexpr double kScoreCost = 10;
constexpr double kScoreCostPerCoordinate = 0.025;
constexpr double kExactCostPerComponent = 0.5;
constexpr double kMinScoresPerSearch = 400;

double WalkNanoseconds(const Codebook& codebook, double scores, double exact) {
  return scores * (kScoreCost + kScoreCostPerCoordinate * codebook.coordinates()) +
         exact * kExactCostPerComponent * codebook.dimension();
}

// The items that the graph finds within `distance` of one on the left, that one included.
absl::StatusOr<std::span<const Neighbour>> SearchAround(const JoinRun& run, const RightSpace& right,
                                                        uint32_t item, float distance, uint32_t ef,
                                                        Scorer::Counts& counts) {
  thread_local Searcher searcher;
  thread_local std::vector<float> buffer;
  const std::span<const float> query = run.items.vector(item, buffer);
  SearchOptions options;
  options.max_distance = distance;
  // A pool that the answers nearly fill has no room to find the way to the last of them.
  for (uint64_t pool = ef;; pool *= 4) {
    options.exact = pool > kMaxEf;
    options.k = options.exact ? right.space().census.matches : pool;
    options.ef = options.exact ? std::nullopt : std::optional<uint32_t>(pool);
    Diagnostics diagnostics;
    SIXHOP_ASSIGN_OR_RETURN(
        const std::span<const Neighbour> near,
        searcher.Search(right.space(), query, options.k, options, run.cancellation, diagnostics));
    counts.code += diagnostics.distance_count() - diagnostics.exact_distance_count;
    counts.exact += diagnostics.exact_distance_count;
    if (options.exact || near.size() <= pool / 2) return near;
  }
}

// Searches and their exact answers, without the searching item itself.
struct Trial {
  std::vector<uint32_t> items;
  std::vector<std::vector<Neighbour>> answers;
  float distance = 0;  // At least the join's. Pairs that are further apart are harder to find.
  size_t pair_count = 0;
};

absl::StatusOr<Trial> MakeTrial(JoinRun& run, const RightSpace& right, double min_pairs) {
  const JoinItems& items = run.items;
  Trial trial = {.answers = std::vector<std::vector<Neighbour>>(kTrialSearches)};
  Random random(0);
  for (size_t i = 0; i < kTrialSearches; ++i) {
    trial.items.push_back(random.Below(items.shape().left_end));
  }
  SIXHOP_RETURN_IF_ERROR(run.RunTasks(kTrialTasks, 0, [&](size_t task, auto&) -> absl::Status {
    const size_t first = task * kSearchesPerTask;
    SIXHOP_ASSIGN_OR_RETURN(
        auto answers,
        SearchExactly(right.space(),
                      items.Vectors(std::span(trial.items).subspan(first, kSearchesPerTask)),
                      kTrialNeighbours, kInfinity, run.cancellation));
    std::ranges::move(answers, trial.answers.begin() + first);
    return absl::OkStatus();
  }));

  std::vector<float> distances;
  for (size_t i = 0; i < kTrialSearches; ++i) {
    std::erase_if(trial.answers[i], [&](const Neighbour& near) {
      return items.RightItem(near.slot) == trial.items[i];
    });
    for (const Neighbour& near : trial.answers[i]) distances.push_back(near.distance);
  }
  std::ranges::sort(distances);
  trial.distance = run.max_distance;
  if (!distances.empty()) {
    const size_t last = std::min<double>(min_pairs, distances.size() - 1);
    trial.distance = std::max(trial.distance, distances[last]);
  }
  for (std::vector<Neighbour>& answer : trial.answers) {
    std::erase_if(answer, [&](const Neighbour& near) { return near.distance > trial.distance; });
    trial.pair_count += answer.size();
  }
  return trial;
}

}  // namespace

absl::StatusOr<std::optional<GraphPlan>> PlanGraphJoin(JoinRun& run, double target_recall,
                                                       double max_nanoseconds) {
  const JoinShape& shape = run.items.shape();
  const Codebook& codebook = run.items.codebook();
  const Census& census = run.items.right().census;
  const double least = shape.left_end * (WalkNanoseconds(codebook, kMinScoresPerSearch, 0) +
                                         ScanNanoseconds(codebook, census.pending, 0)) +
                       ScanNanoseconds(codebook, double{kTrialSearches} * shape.right_size(), 0);
  if (!census.has_graph || target_recall >= 1 || least >= max_nanoseconds) return std::nullopt;

  const RightSpace right(run.items, shape.right_begin, shape.size);
  const double miss_share = kTrialMissShare * (1 - target_recall);
  SIXHOP_ASSIGN_OR_RETURN(const Trial trial, MakeTrial(run, right, kMinAllowedMisses / miss_share));
  for (uint32_t ef = kMinJoinEf; ef <= kMaxTriedEf; ef *= 2) {
    std::atomic<size_t> missed = 0;
    std::atomic<double> spent = 0;
    const double scale = static_cast<double>(shape.left_end) / kTrialSearches;
    SIXHOP_RETURN_IF_ERROR(run.RunTasks(kTrialSearches, 0, [&](size_t i, auto&) -> absl::Status {
      if (spent * scale >= max_nanoseconds) return absl::OkStatus();
      Scorer::Counts counts;
      SIXHOP_ASSIGN_OR_RETURN(const std::span<const Neighbour> found,
                              SearchAround(run, right, trial.items[i], trial.distance, ef, counts));
      spent += WalkNanoseconds(codebook, counts.code, counts.exact);
      for (const Neighbour& near : trial.answers[i]) {
        if (!std::ranges::contains(found, near.slot, &Neighbour::slot)) ++missed;
      }
      return absl::OkStatus();
    }));
    if (spent * scale >= max_nanoseconds) break;
    if (missed <= miss_share * trial.pair_count) return GraphPlan{ef, spent * scale};
  }
  return std::nullopt;
}

absl::Status JoinByGraph(JoinRun& run, const GraphPlan& plan) {
  const JoinShape& shape = run.items.shape();
  const RightSpace right(run.items, shape.right_begin, shape.size);
  std::atomic<size_t> next = 0;
  const auto step = [&](size_t, std::vector<ItemPair>& found) -> absl::StatusOr<bool> {
    Scorer::Counts counts;
    uint32_t searches = 0;
    // One search may pair with every item, so a step also ends once it has found many.
    for (; searches < kSearchesPerTask && found.size() < kMaxWaitingPairs; ++searches) {
      const size_t taken = next++;
      if (taken >= shape.left_end) break;
      const uint32_t item = taken;
      SIXHOP_RETURN_IF_ERROR(run.cancellation.Check());
      SIXHOP_ASSIGN_OR_RETURN(const std::span<const Neighbour> nearest,
                              SearchAround(run, right, item, run.max_distance, plan.ef, counts));
      for (const Neighbour& near : nearest) {
        const uint32_t other = run.items.RightItem(near.slot);
        if (item < other) run.Found({item, other, near.distance}, found);
      }
    }
    run.candidate_count += counts.code;
    run.exact_distance_count += counts.exact;
    if (searches == 0) return false;
    run.done += static_cast<double>(searches) / shape.left_end;
    return true;
  };
  return run.RunLanes(run.threads.size(), step);
}

}  // namespace sixhop
