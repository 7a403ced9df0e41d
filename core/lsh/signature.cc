#include "core/lsh/signature.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sixhop {

using std::numbers::pi;

double FlipChance(double widths) {
  // A normal step this short never crosses two edges.
  if (widths < 0.2) return widths * std::sqrt(2 / pi);
  // The Fourier series of a triangle wave, each term damped by the normal step.
  double chance = 0.5;
  for (const double k : {1, 3, 5, 7}) {
    chance -= 4 / (pi * pi * k * k) * std::exp(-pi * pi * k * k * widths * widths / 2);
  }
  return chance;
}

Signer::Signer(const Codebook& like, double width) : width_(width) {
  const std::vector<float> centre(like.centre().begin(), like.centre().end());
  for (size_t bits = 0; bits < simd::kSignatureBits; bits += like.coordinates()) {
    rotations_.emplace_back(like.metric(), centre, /*seed=*/bits + 1);
  }
  // The golden ratio spreads the edges evenly, so that no draw puts too many through the data.
  for (size_t i = 0; i < offsets_.size(); ++i) offsets_[i] = std::fmod(i * std::numbers::phi, 1);
}

Signature Signer::Sign(const float* vector) const {
  thread_local Projected projected;
  std::array<float, simd::kSignatureBits> values;
  size_t filled = 0;
  for (const Codebook& rotation : rotations_) {
    rotation.Project(vector, /*centred=*/true, projected);
    const size_t count = std::min(rotation.coordinates(), values.size() - filled);
    std::copy_n(projected.direction.begin(), count, values.begin() + filled);
    filled += count;
  }
  const double gain = projected.norm * std::sqrt(projected.direction.size()) / width_;
  Signature signature;
  simd::BestHashingKernels().stripe(values.data(), gain, offsets_.data(), signature.words.data());
  return signature;
}

}  // namespace sixhop
