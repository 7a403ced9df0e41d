#include "core/diagnostics/workload.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/diagnostics/contrast_climber.h"
#include "core/diagnostics/hardness.h"

namespace sixhop {
namespace {

constexpr double kContrastTolerance = 0.01;
// The work of a search changes in jumps, as its pool grows and its route turns.
constexpr double kEmpiricalTolerance = 0.1;

constexpr size_t kMaxStartPoints = 65'536;
// Even two queries from one point should differ. In few dimensions the gaps between points trap a
// query that needs less contrast, so each such failure sets the next start further out.
constexpr double kMinStartSpread = 0.01;
constexpr double kMaxStartSpread = 4;
constexpr double kSpreadGrowth = 3;
constexpr size_t kSamplePoints = 256;
// After so many steps, a query tries no further start.
constexpr size_t kMaxStepsPerQuery = 400;
constexpr int kMaxVerificationsPerStart = 4;
// A climb aims this far inside the tolerance, which leaves room for the sample's error.
constexpr double kAimedShareOfTolerance = 0.25;

// Towards an empirical hardness, contrast - 1 changes by a factor between these at a time.
constexpr double kMinContrastChange = 1.05;
constexpr double kMaxContrastChange = 1.4;
constexpr int kMaxChangesPerStart = 30;

// Makes one query: climbs from one start after another, and keeps the nearest that it came.
class QueryMaker {
 public:
  QueryMaker(const Workbench& bench, const WorkloadRequest& request, const MeanDistances& means,
             std::span<const float> sample)
      : bench_(bench),
        request_(request),
        by_contrast_(request.measure == WorkloadRequest::Measure::kRelativeContrast),
        tolerance_(
            request.tolerance.value_or(by_contrast_ ? kContrastTolerance : kEmpiricalTolerance)),
        climber_(bench, means, sample, request.k) {}

  // Returns the query for Finish, which wants it with its exact neighbours.
  absl::StatusOr<AnsweredQuery> Make(std::span<const Slot> starts, Random random) {
    double spread = kMinStartSpread;
    while (!done_ && climber_.step_count() < kMaxStepsPerQuery) {
      start_ = starts[random.Below(starts.size())];
      SIXHOP_RETURN_IF_ERROR(climber_.Start(start_, spread, random));
      SIXHOP_RETURN_IF_ERROR(by_contrast_ ? SeekContrast() : SeekEmpiricalHardness());
      const bool too_easy = by_contrast_ && climber_.contrast() > request_.target;
      spread = std::clamp(too_easy ? spread * kSpreadGrowth : spread / kSpreadGrowth,
                          kMinStartSpread, kMaxStartSpread);
    }
    if (!best_.mean_distance) {
      SIXHOP_ASSIGN_OR_RETURN(best_.mean_distance, climber_.MeanDistance(best_.query));
    }
    return best_.query;
  }

  // Whether the query is reached follows from the exact measures that it is returned with.
  absl::StatusOr<GeneratedQuery> Finish(const AnsweredQuery& query) {
    const SearchSpace& space = bench_.space;
    if (best_.empirical) {
      SIXHOP_ASSIGN_OR_RETURN(best_.empirical,
                              FindEmpiricalHardness(bench_, query, request_.k, request_.recall));
    }
    GeneratedQuery made = {
        .vector = query.vector,
        .hardness = GeometryOf(bench_.metric(), query, request_.k, *best_.mean_distance)};
    made.hardness.id = space.points.id(best_.start);
    made.hardness.empirical = best_.empirical;
    made.reached = IsWithin(best_.empirical ? best_.empirical->share
                                            : made.hardness.relative_contrast.value_or(0));
    for (const Neighbour& neighbour : query.truth(request_.k)) {
      made.neighbor_ids.emplace_back(space.points.id(neighbour.slot));
      made.neighbor_distances.push_back(neighbour.distance);
    }
    return made;
  }

 private:
  struct Candidate {
    AnsweredQuery query;
    Slot start = kNoSlot;
    double miss = kInfinity;
    std::optional<double> mean_distance;  // Once it is verified.
    std::optional<EmpiricalHardness> empirical;
  };

  double Miss(double value) const { return std::abs(std::log(value / request_.target)); }
  bool IsWithin(double value, double share_of_tolerance = 1) const {
    return Miss(value) <= std::log1p(share_of_tolerance * tolerance_);
  }

  // Keeps the climber's query if it is the nearest so far, or ends the work.
  void Offer(double value, std::optional<double> mean_distance,
             std::optional<EmpiricalHardness> empirical = std::nullopt) {
    if (!done_ && best_.start != kNoSlot && Miss(value) >= best_.miss) return;
    best_ = {climber_.query(), start_, Miss(value), mean_distance, empirical};
  }

  absl::Status SeekContrast() {
    for (int i = 0; i < kMaxVerificationsPerStart && !done_; ++i) {
      SIXHOP_ASSIGN_OR_RETURN(
          const bool arrived,
          climber_.ClimbTo(request_.target, kAimedShareOfTolerance * tolerance_));
      if (!arrived) {
        Offer(climber_.contrast(), std::nullopt);
        break;
      }
      SIXHOP_ASSIGN_OR_RETURN(const double mean_distance, climber_.Verify());
      done_ = IsWithin(climber_.contrast(), 2 * kAimedShareOfTolerance);
      Offer(climber_.contrast(), mean_distance);
    }
    return absl::OkStatus();
  }

  // The work has no gradient, but it rises as the contrast falls. So the contrast is the handle.
  absl::Status SeekEmpiricalHardness() {
    for (int i = 0; i < kMaxChangesPerStart; ++i) {
      SIXHOP_ASSIGN_OR_RETURN(
          const EmpiricalHardness empirical,
          FindEmpiricalHardness(bench_, climber_.query(), request_.k, request_.recall));
      done_ = IsWithin(empirical.share);
      Offer(empirical.share, std::nullopt, empirical);
      const double excess = climber_.contrast() - 1;
      if (done_ || excess <= 0) break;
      const double change =
          std::clamp(std::exp(Miss(empirical.share) / 3), kMinContrastChange, kMaxContrastChange);
      const double goal =
          1 + (empirical.share < request_.target ? excess / change : excess * change);
      const double leeway = std::abs(std::log(goal / climber_.contrast())) / 2;
      SIXHOP_ASSIGN_OR_RETURN(const bool arrived, climber_.ClimbTo(goal, leeway));
      if (!arrived) break;
    }
    return absl::OkStatus();
  }

  const Workbench& bench_;
  const WorkloadRequest& request_;
  const bool by_contrast_;
  const double tolerance_;
  ContrastClimber climber_;
  Slot start_ = kNoSlot;
  Candidate best_;
  bool done_ = false;
};

}  // namespace

absl::StatusOr<std::vector<GeneratedQuery>> GenerateWorkload(const Workbench& bench,
                                                             const WorkloadRequest& request) {
  const std::vector<Slot> starts = bench.Sample(kMaxStartPoints, request.seed);
  std::vector<float> sample;
  for (size_t i = 0; i < std::min(kSamplePoints, starts.size()); ++i) {
    bench.AppendPlace(starts[i], sample);
  }
  SIXHOP_ASSIGN_OR_RETURN(const MeanDistances means, MeanDistances::Prepare(bench));
  std::deque<QueryMaker> makers;
  while (makers.size() < request.count) makers.emplace_back(bench, request, means, sample);

  std::vector<AnsweredQuery> made(request.count);
  SIXHOP_RETURN_IF_ERROR(bench.ForEach(made.size(), [&](size_t i) -> absl::Status {
    const Random random(Random(request.seed).Next() ^ Random(request.offset + i).Next());
    SIXHOP_ASSIGN_OR_RETURN(made[i], makers[i].Make(starts, random));
    return absl::OkStatus();
  }));
  SIXHOP_RETURN_IF_ERROR(FindNearest(bench, made, 2 * request.k));
  std::vector<GeneratedQuery> queries(request.count);
  SIXHOP_RETURN_IF_ERROR(bench.ForEach(queries.size(), [&](size_t i) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(queries[i], makers[i].Finish(made[i]));
    return absl::OkStatus();
  }));
  return queries;
}

}  // namespace sixhop
