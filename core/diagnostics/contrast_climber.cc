#include "core/diagnostics/contrast_climber.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/model/validate.h"

namespace sixhop {
namespace {

// The longest step, as a share of the k-th distance. It grows with each gain, and halves with each
// loss.
constexpr double kMaxStride = 0.5;
constexpr double kMinStride = 0.01;
constexpr double kStrideGrowth = 1.25;
// A climb has stalled when its last steps closed less than this share of the way.
constexpr size_t kStepsPerReview = 6;
constexpr double kMinReviewGain = 0.1;
// The k-th neighbour changes with every step, so the gradient of its distance alone would zigzag.
// The slope takes in the neighbours within about this share of that distance.
constexpr double kNeighbourBand = 0.03;

// A scan may miss a vector at the very edge of its answer. Which one depends on the codes' centre,
// so each looks this much deeper than it needs to, and a seed still leads to the same query.
constexpr uint32_t kSpareNeighbours = 128;

template <class A, class B>
double Dot(const A& a, const B& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

absl::Status ContrastClimber::Start(Slot slot, double spread, Random& random) {
  std::vector<float> vector;
  bench_.AppendPlace(slot, vector);
  std::vector<double> unused(vector.size());
  const double noise =
      spread * Chord(AddSlope(vector, sample_, {}, 0, unused)) / std::sqrt(vector.size());
  std::vector<float> moved = vector;
  for (float& component : moved) component += noise * (random.Below(1U << 24) * 0x1p-23 - 1);
  const bool valid = ValidateVector(moved, moved.size(), bench_.metric()).ok();
  mean_correction_ = 1;
  SIXHOP_ASSIGN_OR_RETURN(position_, Evaluate(valid ? moved : vector));
  return absl::OkStatus();
}

absl::StatusOr<bool> ContrastClimber::ClimbTo(double goal, double tolerance) {
  const auto way_from = [&](const Position& at) { return std::log(goal / ContrastAt(at)); };
  if (contrast() == 0) return false;
  double stride = kMaxStride;
  double reviewed_way = kInfinity;
  for (size_t step = 0; stride >= kMinStride; ++step) {
    const double way = way_from(position_);
    if (std::abs(way) <= std::log1p(tolerance)) return true;
    if (step % kStepsPerReview == 0) {
      if (std::abs(way) > (1 - kMinReviewGain) * reviewed_way) return false;
      reviewed_way = std::abs(way);
    }
    const double steepness = std::sqrt(Dot(position_.slope, position_.slope));
    if (steepness == 0) return false;
    // Newton's step, as far as the slope can be trusted.
    const double reach = Chord(query().nearest[k_ - 1].distance);
    const double length = std::min(std::abs(way) / steepness * stride / kMaxStride, stride * reach);
    std::vector<float> vector = query().vector;
    for (size_t i = 0; i < vector.size(); ++i) {
      vector[i] += std::copysign(length, way) * position_.slope[i] / steepness;
    }
    if (!ValidateVector(vector, vector.size(), bench_.metric()).ok()) return false;
    SIXHOP_ASSIGN_OR_RETURN(Position next, Evaluate(std::move(vector)));
    if (std::abs(way_from(next)) < std::abs(way)) {
      position_ = std::move(next);
      stride = std::min(kMaxStride, stride * kStrideGrowth);
    } else {
      stride /= 2;
    }
  }
  return false;
}

absl::StatusOr<double> ContrastClimber::MeanDistance(const AnsweredQuery& query) const {
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<double> mean, means_.Of(query.vector));
  // Its last bits depend on the order of the slots, which must not reach the next step.
  return static_cast<float>(mean.front());
}

absl::StatusOr<double> ContrastClimber::Verify() {
  SIXHOP_ASSIGN_OR_RETURN(const double mean, MeanDistance(query()));
  if (position_.sample_mean > 0) mean_correction_ = mean / position_.sample_mean;
  return mean;
}

absl::StatusOr<ContrastClimber::Position> ContrastClimber::Evaluate(std::vector<float> vector) {
  SIXHOP_RETURN_IF_ERROR(bench_.cancellation.Check());
  ++step_count_;
  const bool on_sphere = bench_.metric() == Metric::kCosine;
  if (on_sphere) Normalise(vector);
  SearchSpace space = bench_.space;
  space.census.has_graph = false;
  Diagnostics unused;
  SIXHOP_ASSIGN_OR_RETURN(
      const std::span<const Neighbour> nearest,
      searcher_.Search(space, vector, 2 * k_ + kSpareNeighbours, {}, bench_.cancellation, unused));
  Position at = {.query = {.nearest = {nearest.begin(), nearest.begin() + size_t{2} * k_}},
                 .slope = std::vector<double>(vector.size())};
  at.sample_mean = AddSlope(vector, sample_, {}, 1, at.slope);

  const double kth = at.query.nearest[k_ - 1].distance;
  if (kth > 0) {
    std::vector<float> places;
    std::vector<double> weights;
    for (const Neighbour& neighbour : at.query.nearest) {
      bench_.AppendPlace(neighbour.slot, places);
      weights.push_back(
          std::exp(-std::abs(Chord(neighbour.distance) / Chord(kth) - 1) / kNeighbourBand));
    }
    AddSlope(vector, places, weights, -1, at.slope);
  }
  if (on_sphere) {
    const double outward = Dot(at.slope, vector);
    for (size_t i = 0; i < vector.size(); ++i) at.slope[i] -= outward * vector[i];
  }
  at.query.vector = std::move(vector);
  return at;
}

double ContrastClimber::ContrastAt(const Position& position) const {
  const double kth = position.query.nearest[k_ - 1].distance;
  return kth > 0 ? mean_correction_ * position.sample_mean / kth : 0;
}

double ContrastClimber::AddSlope(std::span<const float> vector, std::span<const float> places,
                                 std::span<const double> weights, double gain,
                                 std::vector<double>& slope) const {
  const size_t n = vector.size();
  const bool cosine = bench_.metric() == Metric::kCosine;
  const std::vector<double> wide(vector.begin(), vector.end());
  std::vector<double> gradient(n);
  double distance_sum = 0;
  double weight_sum = 0;
  for (size_t row = 0; row < places.size() / n; ++row) {
    const float* place = &places[row * n];
    const double weight = weights.empty() ? 1 : weights[row];
    const double squared = simd::BestKernels().squared_distance(wide.data(), place, n);
    // Between unit vectors, the cosine distance is half the squared Euclidean one.
    const double distance = cosine ? squared / 2 : std::sqrt(squared);
    distance_sum += weight * distance;
    weight_sum += weight;
    if (distance == 0) continue;
    const double pull = cosine ? weight : weight / distance;
    for (size_t i = 0; i < n; ++i) gradient[i] += pull * (wide[i] - place[i]);
  }
  for (size_t i = 0; i < n && distance_sum > 0; ++i) slope[i] += gain * gradient[i] / distance_sum;
  return distance_sum / weight_sum;
}

double ContrastClimber::Chord(double distance) const {
  return bench_.metric() == Metric::kCosine ? std::sqrt(2 * distance) : distance;
}

}  // namespace sixhop
