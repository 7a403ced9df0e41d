#include "core/vectors/centre.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sixhop {
namespace {

constexpr size_t kSampleVectors = 512;
constexpr size_t kSampleVectorsPerOutlier = 16;
// A centre is kept until the squared norms around it are this much larger than they need be.
constexpr double kMaxExcess = 0.05;

struct Sampled {
  Slot slot;
  double gain;  // What the codebook multiplies the vector by.
  double squared_distance = 0;
};

std::vector<float> Mean(const VectorTable& vectors, std::span<const Sampled> sample) {
  std::vector<double> sums(vectors.codebook().dimension());
  std::vector<float> buffer;
  for (const Sampled& member : sample) {
    const std::span<const float> vector = vectors.original(member.slot, buffer);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += vector[i] * member.gain / sample.size();
  }
  return {sums.begin(), sums.end()};
}

// Sets each member's squared distance from `centre`, and returns their sum.
double Measure(const VectorTable& vectors, std::span<const float> centre,
               std::span<Sampled> sample) {
  Projected projected;
  std::vector<float> buffer;
  double total = 0;
  for (Sampled& member : sample) {
    vectors.codebook().Widen(vectors.original(member.slot, buffer).data(), projected);
    for (double& component : projected.wide) component *= member.gain;
    member.squared_distance =
        simd::BestKernels().squared_distance(projected.wide.data(), centre.data(), centre.size());
    total += member.squared_distance;
  }
  return total;
}

}  // namespace

std::optional<std::vector<float>> FindBetterCentre(const VectorTable& vectors,
                                                   std::span<const Slot> slots) {
  const Codebook& codebook = vectors.codebook();
  const size_t size = std::min(slots.size(), kSampleVectors);
  std::vector<Sampled> sample;
  Projected projected;
  std::vector<float> buffer;
  for (size_t i = 0; i < size; ++i) {
    const Slot slot = slots[i * slots.size() / size];
    codebook.Widen(vectors.original(slot, buffer).data(), projected);
    const bool normalised = codebook.metric() == Metric::kCosine;
    sample.push_back({slot, normalised ? 1 / std::sqrt(projected.squared_length) : 1});
  }

  Measure(vectors, Mean(vectors, sample), sample);
  std::ranges::sort(sample, {}, &Sampled::squared_distance);
  sample.resize(size - size / kSampleVectorsPerOutlier);
  std::vector<float> centre = Mean(vectors, sample);

  const double best = Measure(vectors, centre, sample);
  if (Measure(vectors, codebook.centre(), sample) <= (1 + kMaxExcess) * best) return std::nullopt;
  return centre;
}

}  // namespace sixhop
