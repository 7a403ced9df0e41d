#include "core/diagnostics/mean_distances.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sixhop {
namespace {

// Between two looks at the cancellation.
constexpr size_t kRowsPerPart = 4'096;
constexpr size_t kPrefetchDistanceRows = 4;

size_t PartCount(std::span<const Slot> slots) {
  return (slots.size() + kRowsPerPart - 1) / kRowsPerPart;
}

// Calls `visit` with the vector of each slot in one part.
template <class Visit>
void VisitPart(const VectorTable& vectors, std::span<const Slot> slots, size_t part, Visit visit) {
  std::vector<float> buffer;
  const size_t end = std::min(slots.size(), (part + 1) * kRowsPerPart);
  for (size_t i = part * kRowsPerPart; i < end; ++i) {
    vectors.originals().Prefetch(slots[std::min(i + kPrefetchDistanceRows, end - 1)]);
    visit(vectors.original(slots[i], buffer).data());
  }
}

// Fills `wide` with the vector, and returns the factor that gives it unit length.
double Widen(const float* vector, std::span<double> wide) {
  return 1 / std::sqrt(simd::BestKernels().widen(vector, wide.size(), wide.data()));
}

}  // namespace

absl::StatusOr<MeanDistances> MeanDistances::Prepare(const Workbench& bench) {
  MeanDistances means(bench);
  if (bench.metric() == Metric::kCosine) SIXHOP_RETURN_IF_ERROR(means.FindMeanDirection());
  return means;
}

absl::Status MeanDistances::FindMeanDirection() {
  const VectorTable& vectors = bench_.space.vectors;
  const size_t n = bench_.dimension();
  // Steps from one of the vectors are summed, or rounding would swamp the distances in a tight
  // cluster.
  std::vector<double> origin(n);
  std::vector<float> buffer;
  const double origin_gain = Widen(vectors.original(slots_.front(), buffer).data(), origin);
  for (double& component : origin) component *= origin_gain;

  std::vector<std::vector<double>> sums(PartCount(slots_));
  SIXHOP_RETURN_IF_ERROR(bench_.ForEach(sums.size(), [&](size_t part) {
    std::vector<double> wide(n);
    std::vector<double> sum(n);
    VisitPart(vectors, slots_, part, [&](const float* row) {
      const double gain = Widen(row, wide);
      for (size_t i = 0; i < n; ++i) sum[i] += gain * wide[i] - origin[i];
    });
    sums[part] = std::move(sum);
    return vectors.status();
  }));
  for (size_t i = 0; i < n; ++i) {
    double total = 0;
    for (const std::vector<double>& sum : sums) total += sum[i];
    mean_direction_.push_back(origin[i] + total / slots_.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> MeanDistances::Of(std::span<const float> queries) const {
  const size_t n = bench_.dimension();
  std::vector<double> means(queries.size() / n);
  std::vector<double> wide(queries.size());
  if (bench_.metric() == Metric::kCosine) {
    for (size_t q = 0; q < means.size(); ++q) {
      const double gain = Widen(&queries[q * n], std::span(wide).first(n));
      const double product =
          std::inner_product(mean_direction_.begin(), mean_direction_.end(), wide.begin(), 0.0);
      means[q] = std::max(0.0, 1 - gain * product);
    }
    return means;
  }
  const simd::Kernels& kernels = simd::BestKernels();
  std::ranges::copy(queries, wide.begin());
  for (size_t part = 0; part < PartCount(slots_); ++part) {
    SIXHOP_RETURN_IF_ERROR(bench_.cancellation.Check());
    VisitPart(bench_.space.vectors, slots_, part, [&](const float* row) {
      for (size_t q = 0; q < means.size(); ++q) {
        means[q] += std::sqrt(kernels.squared_distance(&wide[q * n], row, n));
      }
    });
  }
  for (double& mean : means) mean /= slots_.size();
  return means;
}

}  // namespace sixhop
