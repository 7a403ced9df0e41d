// Moves a query towards a relative contrast, by gradient steps.
#pragma once

#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/diagnostics/mean_distances.h"
#include "core/diagnostics/workbench.h"

namespace sixhop {

// A step takes the k-th distance from a scan of the codes, and the mean distance from a sample.
// Under cosine the query stays on the unit sphere. Not under dot. One thread uses it at a time.
class ContrastClimber {
 public:
  struct Position {
    AnsweredQuery query;        // To a depth of 2k.
    double sample_mean = 0;     // Its mean distance to the sample.
    std::vector<double> slope;  // The gradient of the contrast's logarithm.
  };

  // `sample` holds places (see Workbench::AppendPlace). The arguments must outlive it. The
  // collection has at least 2k vectors.
  ContrastClimber(const Workbench& bench, const MeanDistances& means, std::span<const float> sample,
                  uint32_t k)
      : bench_(bench), means_(means), sample_(sample), k_(k) {}

  // Sets out from a stored point, moved at random by about `spread` times its mean distance.
  absl::Status Start(Slot slot, double spread, Random& random);
  // Steps until contrast() is within a factor of 1 + `tolerance` of `goal`. Returns false if it
  // stalls on the way, at the nearest that it came.
  absl::StatusOr<bool> ClimbTo(double goal, double tolerance);
  // The exact mean distance of a query.
  absl::StatusOr<double> MeanDistance(const AnsweredQuery& query) const;
  // That of query(), which also frees contrast() of the sample's error here, and nearly so close
  // by.
  absl::StatusOr<double> Verify();

  const AnsweredQuery& query() const { return position_.query; }
  // An estimate. 0 where the contrast is undefined.
  double contrast() const { return ContrastAt(position_); }
  // The positions tried so far. Each costs a scan.
  size_t step_count() const { return step_count_; }

 private:
  absl::StatusOr<Position> Evaluate(std::vector<float> vector);
  double ContrastAt(const Position& position) const;
  // Returns the mean distance to the places under these weights, and adds `gain` times the
  // gradient of its logarithm to `slope`.
  double AddSlope(std::span<const float> vector, std::span<const float> places,
                  std::span<const double> weights, double gain, std::vector<double>& slope) const;
  // The length of the straight line to a place at this distance.
  double Chord(double distance) const;

  const Workbench& bench_;
  const MeanDistances& means_;
  const std::span<const float> sample_;
  const uint32_t k_;
  Searcher searcher_;
  Position position_;
  double mean_correction_ = 1;
  size_t step_count_ = 0;
};

}  // namespace sixhop
