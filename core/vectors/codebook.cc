#include "core/vectors/codebook.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"

namespace sixhop {

Codebook::Codebook(Metric metric, std::vector<float> centre, uint64_t seed)
    : metric_(metric), centre_(std::move(centre)), origin_(centre_.size()), seed_(seed) {
  const size_t blocks = (dimension() + simd::kBlockCoordinates - 1) / simd::kBlockCoordinates;
  signs_.resize(simd::kRotationRounds * blocks * simd::kBlockCoordinates);
  Random random(seed);
  for (float& sign : signs_) sign = random.Below(2) == 0 ? 1 : -1;
}

void Codebook::Widen(const float* vector, Projected& out) const {
  out.wide.resize(dimension());
  out.squared_length = simd::BestKernels().widen(vector, dimension(), out.wide.data());
}

void Codebook::Project(const float* vector, bool centred, Projected& out) const {
  const simd::Kernels& kernels = simd::BestKernels();
  Widen(vector, out);
  out.direction.resize(coordinates());
  out.scratch.resize(coordinates());
  const double gain = metric_ == Metric::kCosine ? 1 / std::sqrt(out.squared_length) : 1;
  out.norm = kernels.direction(out.wide.data(), gain, centred ? centre_.data() : origin_.data(),
                               dimension(), out.direction.data());
  std::fill(out.direction.begin() + dimension(), out.direction.end(), 0);
  kernels.rotate(out.direction.data(), signs_.data(), coordinates(), out.scratch.data());
}

}  // namespace sixhop
