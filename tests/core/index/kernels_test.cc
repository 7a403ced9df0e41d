#include "tests/core/index/kernels_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/aligned.h"

namespace sixhop::simd {
namespace {

constexpr size_t kLengths[] = {1, 2, 7, 8, 9, 31, 32, 33, 100, 384, 1001};
constexpr size_t kCodeLengths[] = {128, 256, 384, 896, 16'384};

TEST_P(KernelsTest, ExactSumsMatchPlainLoops) {
  for (const size_t n : kLengths) {
    const std::vector<float> query = Normal(n);
    const std::vector<float> row = Normal(n);
    std::vector<double> wide(n);
    EXPECT_NEAR(kernels().widen(query.data(), n, wide.data()), Dot(query, query), 1e-10);
    EXPECT_TRUE(std::ranges::equal(wide, query));
    const Products products = kernels().products(wide.data(), row.data(), n);
    EXPECT_NEAR(products.query_row, Dot(query, row), 1e-10);
    EXPECT_NEAR(products.row_row, Dot(row, row), 1e-10);
    EXPECT_NEAR(kernels().squared_distance(wide.data(), row.data(), n),
                Dot(query, query) + Dot(row, row) - 2 * Dot(query, row), 1e-10);
    EXPECT_EQ(kernels().squared_distance(wide.data(), query.data(), n), 0);
  }
}

TEST_P(KernelsTest, DirectionIsTheUnitVectorFromTheCentre) {
  for (const size_t n : kLengths) {
    const std::vector<float> centre = Normal(n);
    const std::vector<float> narrow = Normal(n);
    const std::vector<double> vector(narrow.begin(), narrow.end());
    std::vector<double> expected(n);
    for (size_t i = 0; i < n; ++i) expected[i] = 3 * vector[i] - centre[i];
    std::vector<float> out(n);
    const double norm = kernels().direction(vector.data(), 3, centre.data(), n, out.data());
    EXPECT_NEAR(norm, std::sqrt(Dot(expected, expected)), 1e-10);
    for (size_t i = 0; i < n; ++i) EXPECT_NEAR(out[i], expected[i] / norm, 1e-6);
    EXPECT_EQ(kernels().direction(vector.data(), 1, narrow.data(), n, out.data()), 0);
    EXPECT_EQ(out, std::vector<float>(n));
  }
}

TEST_P(KernelsTest, RotationMatchesPlainLoopsAndKeepsLength) {
  for (const size_t n : kCodeLengths) {
    const std::vector<float> signs = Signs(n);
    std::vector<float> vector = Normal(n);
    const double squared_length = Dot(vector, vector);
    std::vector<double> expected(vector.begin(), vector.end());
    for (size_t round = 0; round < kRotationRounds; ++round) {
      for (size_t i = 0; i < n; ++i) expected[i] *= signs[round * n + i];
      for (size_t reach = 1; reach < n; reach *= 2) {
        const std::vector<double> before = expected;
        for (size_t i = 0; i < n / 2; ++i) {
          expected[2 * i] = (before[i] + before[i + n / 2]) / std::sqrt(2.0);
          expected[2 * i + 1] = (before[i] - before[i + n / 2]) / std::sqrt(2.0);
        }
      }
    }
    std::vector<float> scratch(n);
    kernels().rotate(vector.data(), signs.data(), n, scratch.data());
    for (size_t i = 0; i < n; ++i) ASSERT_NEAR(vector[i], expected[i], 1e-4) << n << ' ' << i;
    EXPECT_NEAR(Dot(vector, vector) / squared_length, 1, 1e-5);
  }
}

TEST_P(KernelsTest, RotationSpreadsOneCoordinateOverAll) {
  for (const size_t n : kCodeLengths) {
    for (const size_t hot : {size_t{0}, n / 3, n - 1}) {
      std::vector<float> vector(n);
      std::vector<float> scratch(n);
      vector[hot] = std::sqrt(n);
      kernels().rotate(vector.data(), Signs(n).data(), n, scratch.data());
      double fourth_moment = 0;
      for (const float x : vector) fourth_moment += std::pow(x, 4) / n;
      EXPECT_LT(fourth_moment, 4.5) << n << ' ' << hot;  // A normal variable has 3.
    }
  }
}

TEST_P(KernelsTest, EncodePicksTheNearestLevelAndAnUnbiasedScale) {
  for (const size_t n : kCodeLengths) {
    const std::vector<float> unit = Unit(n);
    std::vector<uint8_t> code(n / 2);
    const float scale = kernels().encode(unit.data(), n, code.data());
    const std::vector<float> levels = Levels(code.data(), n);
    for (size_t i = 0; i < n; ++i) {
      ASSERT_NEAR(levels[i], std::clamp(unit[i] * std::sqrt(n) / 0.3352, -7.5, 7.5), 0.5001);
    }
    EXPECT_NEAR(scale * Dot(levels, unit), 1, 1e-4);
    EXPECT_EQ(kernels().encode(std::vector<float>(n).data(), n, code.data()), 0);
  }
}

TEST_P(KernelsTest, QuantizeUsesTheWholeRange) {
  for (const size_t n : kCodeLengths) {
    const std::vector<float> vector = Unit(n);
    std::vector<int8_t> bytes(n);
    const ByteScale scale = kernels().quantize(vector.data(), n, bytes.data());
    const float peak = std::max(std::ranges::max(vector), -std::ranges::min(vector));
    for (size_t i = 0; i < n; ++i) ASSERT_NEAR(bytes[i], vector[i] * 127 / peak, 0.5001);
    EXPECT_NEAR(scale.step * Dot(bytes, vector), 1, 1e-4);
    EXPECT_EQ(scale.sum, std::accumulate(bytes.begin(), bytes.end(), 0));
    kernels().quantize(std::vector<float>(n).data(), n, bytes.data());
    EXPECT_EQ(bytes, std::vector<int8_t>(n));
  }
}

TEST_P(KernelsTest, DecodeGivesTheLevels) {
  for (const size_t n : kCodeLengths) {
    std::vector<uint8_t> code(n / 2);
    for (uint8_t& byte : code) byte = random_();
    std::vector<int8_t> bytes(n);
    const ByteScale scale = kernels().decode(code.data(), n, bytes.data());
    const std::vector<float> levels = Levels(code.data(), n);
    for (size_t i = 0; i < n; ++i) ASSERT_EQ(bytes[i] * scale.step, levels[i]);
    EXPECT_EQ(scale.sum, std::accumulate(bytes.begin(), bytes.end(), 0));
  }
}

TEST_P(KernelsTest, EstimateMatchesPlainLoopsForEveryBatchSize) {
  constexpr size_t kRows = 11;
  for (const size_t n : kCodeLengths) {
    std::vector<uint8_t> codes(kRows * n / 2);
    for (uint8_t& byte : codes) byte = random_();
    std::fill_n(codes.begin(), n / 2, 255);  // With the second query, the largest sum there is.
    std::vector<CodeFactors> factors(kRows);
    for (size_t row = 0; row < kRows; ++row) factors[row] = {1.0F + row, 0.25F * (row + 1)};
    std::vector<int8_t> mixed(n);
    for (int8_t& byte : mixed) byte = static_cast<int>(random_() % 255) - 127;

    for (const std::vector<int8_t>& bytes : {mixed, std::vector<int8_t>(n, -127)}) {
      const ByteQuery query = {
          bytes.data(), n, std::accumulate(bytes.begin(), bytes.end(), 0), 5, 2, -0.5F};
      const std::vector<uint32_t> rows = {7, 0, 10, 3, 3, 1, 9, 2, 8};
      std::vector<double> expected;
      expected.reserve(rows.size());
      for (const uint32_t row : rows) {
        expected.push_back(5 + 2 * std::pow(factors[row].norm, 2) -
                           0.5 * factors[row].scale * Dot(bytes, Levels(&codes[row * n / 2], n)));
      }
      for (size_t count = 0; count <= rows.size(); ++count) {
        std::vector<float> out(count + 1, -1);
        kernels().estimate(query, codes.data(), factors.data(), rows.data(), count, out.data());
        EXPECT_EQ(out.back(), -1);
        for (size_t i = 0; i < count; ++i) EXPECT_NEAR(out[i], expected[i], 1e-3 * n);
      }
    }
  }
}

TEST_P(KernelsTest, InsertKeyKeepsTheOrder) {
  constexpr size_t kCount = 300;
  AlignedVector<int64_t> storage(kCount + 2 * kKeyMargin, INT64_MIN);
  std::vector<int64_t> model;
  while (model.size() < kCount) {
    const int64_t key = int64_t{static_cast<int32_t>(random_())} * (1 << 20) + model.size();
    const size_t rank = kernels().insert_key(&storage[kKeyMargin], model.size(), key);
    const auto place = model.insert(std::ranges::lower_bound(model, key), key);
    ASSERT_EQ(rank, place - model.begin());
    ASSERT_TRUE(std::equal(model.begin(), model.end(), &storage[kKeyMargin]));
    if (random_() % 4 == 0) model.pop_back();
  }
}

TEST(SupportedKernelsTest, RunFromTheBestToThePortable) {
  EXPECT_EQ(SupportedKernels().front(), &BestKernels());
  EXPECT_EQ(SupportedKernels().back()->target, "portable");
#if defined(__x86_64__)
  const std::vector<const Kernels*> all = SupportedKernels();
  EXPECT_EQ(std::ranges::count(all, "AVX2", &Kernels::target), __builtin_cpu_supports("avx2") != 0);
#elif defined(__aarch64__)
  EXPECT_EQ(BestKernels().target, "NEON");
#endif
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Targets, KernelsTest, testing::ValuesIn(SupportedKernels()));

}  // namespace sixhop::simd
