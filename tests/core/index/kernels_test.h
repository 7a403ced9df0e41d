// Every kernel runs on every target that this CPU has, against plain loops.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "core/simd/kernels.h"

namespace sixhop::simd {

class KernelsTest : public testing::TestWithParam<const Kernels*> {
 protected:
  const Kernels& kernels() const { return *GetParam(); }

  std::vector<float> Normal(size_t n) {
    std::vector<float> values(n);
    for (float& value : values) value = std::normal_distribution<float>()(random_);
    return values;
  }

  std::vector<float> Unit(size_t n) {
    std::vector<float> unit = Normal(n);
    const double norm = std::sqrt(std::inner_product(unit.begin(), unit.end(), unit.begin(), 0.0));
    for (float& x : unit) x /= norm;
    return unit;
  }

  std::vector<float> Signs(size_t n) {
    std::vector<float> signs = Normal(kRotationRounds * n);
    for (float& sign : signs) sign = sign > 0 ? 1 : -1;
    return signs;
  }

  template <class Byte>
  std::vector<Byte> Bytes(size_t n) {
    std::vector<Byte> bytes(n);
    for (Byte& byte : bytes) byte = static_cast<Byte>(random_());
    return bytes;
  }

  std::mt19937 random_{1};
};

template <class A, class B>
double Dot(const A& a, const B& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

inline std::vector<float> Levels(const uint8_t* code, size_t n) {
  std::vector<float> levels(n);
  for (size_t i = 0; i < n; ++i) {
    const uint8_t byte = code[i / 128 * 64 + i % 64];
    levels[i] = (i % 128 < 64 ? byte & 15 : byte >> 4) - 7.5F;
  }
  return levels;
}

}  // namespace sixhop::simd
