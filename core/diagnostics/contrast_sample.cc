#include "core/diagnostics/contrast_sample.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/diagnostics/match_sampler.h"

namespace sixhop {
namespace {

constexpr size_t kMomentVectors = 4'096;
constexpr size_t kBatchSlots = 32;
constexpr size_t kMaxScoredSlots = 1'024;
constexpr double kMaxRelativeError = 0.012;
// A sample whose mean score is further from the moments', in standard errors, lacks outliers.
constexpr double kMaxDisagreement = 3;
// The codes of a tight cluster share their errors, which then do not average out.
constexpr double kMaxCodeErrorShare = 0.15;

bool IsCosine(const SearchSpace& space) {
  return space.vectors.codebook().metric() == Metric::kCosine;
}

double MeanScore(const Moments& moments, const Projected& query, bool cosine) {
  const simd::Kernels& kernels = simd::BestKernels();
  const std::vector<float>& mean = moments.mean;
  if (!cosine) {
    return kernels.squared_distance(query.wide.data(), mean.data(), mean.size()) + moments.variance;
  }
  const simd::Products products = kernels.products(query.wide.data(), mean.data(), mean.size());
  return 2 - 2 * products.query_row / std::sqrt(query.squared_length);
}

// Sums over a sample of scores and their distances.
class Sums {
 public:
  void Add(double score, double distance) {
    ++count_;
    s_ += score;
    d_ += distance;
    ss_ += score * score;
    sd_ += score * distance;
    dd_ += distance * distance;
  }

  size_t count() const { return count_; }
  double mean_score() const { return s_ / count_; }
  double mean_distance() const { return d_ / count_; }

  // The mean distance of all `population` matches, if the sample is large enough to tell.
  std::optional<double> Estimate(uint64_t population, std::optional<double> true_mean_score) const {
    double estimate = mean_distance();
    double variance = dd_ / count_ - estimate * estimate;
    const double score_variance = ss_ / count_ - mean_score() * mean_score();
    if (true_mean_score && score_variance > 0) {
      // Distances are nearly linear in scores, so the known mean of those removes most of the
      // error.
      const double shift = *true_mean_score - mean_score();
      if (shift * shift * count_ > kMaxDisagreement * kMaxDisagreement * score_variance) {
        return std::nullopt;
      }
      const double covariance = sd_ / count_ - mean_score() * estimate;
      estimate += shift * covariance / score_variance;
      variance -= covariance * covariance / score_variance;
    }
    const double allowed = kMaxRelativeError * estimate;
    if (variance * (1.0 / count_ - 1.0 / population) > allowed * allowed) return std::nullopt;
    return estimate;
  }

 private:
  size_t count_ = 0;
  double s_ = 0, d_ = 0, ss_ = 0, sd_ = 0, dd_ = 0;
};

}  // namespace

absl::StatusOr<Moments> SampleMoments(const SearchSpace& space) {
  const Codebook& codebook = space.vectors.codebook();
  const size_t count = std::min<uint64_t>(kMomentVectors, space.census.matches);
  MatchSampler sampler(space.matches, space.census.matches);
  std::vector<double> mean(codebook.dimension());
  double variance = 0;
  std::vector<float> buffer;
  Projected vector;
  for (size_t i = 0; i < count; ++i) {
    codebook.Widen(space.vectors.original(sampler.Next(), buffer).data(), vector);
    const double gain = IsCosine(space) ? 1 / std::sqrt(vector.squared_length) : 1;
    const double weight = gain / count;
    for (size_t j = 0; j < mean.size(); ++j) mean[j] += weight * vector.wide[j];
    variance += weight * gain * vector.squared_length;
  }
  SIXHOP_RETURN_IF_ERROR(space.vectors.status());
  for (const double component : mean) variance -= component * component;
  return Moments{{mean.begin(), mean.end()}, std::max(variance, 0.0)};
}

double EstimateMeanDistance(const SearchSpace& space, const Moments* moments, Scorer& scorer) {
  const bool cosine = IsCosine(space);
  std::optional<double> mean_score;
  if (moments != nullptr) mean_score = MeanScore(*moments, scorer.query(), cosine);
  MatchSampler sampler(space.matches, space.census.matches);
  Sums sums;
  while (sums.count() < std::min<uint64_t>(kMaxScoredSlots, space.census.matches)) {
    Slot slots[kBatchSlots];
    float scores[kBatchSlots];
    const std::span<const Slot> batch = sampler.Next(slots);
    scorer.Prefetch(batch);
    scorer.Score(batch, scores);
    for (const float score : std::span(scores, batch.size())) {
      sums.Add(score, cosine ? score / 2 : std::sqrt(std::max(score, 0.0F)));
    }
    if (!scorer.refined() && sums.count() == batch.size() &&
        scorer.Error(sums.mean_score(), batch[0]) > kMaxCodeErrorShare * sums.mean_score()) {
      scorer.Refine();
      return EstimateMeanDistance(space, moments, scorer);
    }
    if (const auto estimate = sums.Estimate(space.census.matches, mean_score)) return *estimate;
  }
  return sums.mean_distance();
}

}  // namespace sixhop
