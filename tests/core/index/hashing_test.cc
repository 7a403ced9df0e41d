// Users' sketches, and the signatures and bands of a join.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "absl/strings/escaping.h"
#include "core/lsh/band_plan.h"
#include "core/lsh/band_scan.h"
#include "core/lsh/sketch.h"

namespace sixhop {
namespace {

using std::numbers::pi;
using testing::HasSubstr;

std::vector<float> Gaussian(size_t size, std::mt19937& random) {
  std::vector<float> vector(size);
  for (float& x : vector) x = std::normal_distribution<float>()(random);
  return vector;
}

std::string Hex(const absl::StatusOr<std::string>& bytes) { return absl::BytesToHexString(*bytes); }

std::string SketchSparse(const Sketcher& sketcher, const std::vector<uint32_t>& indexes,
                         const std::vector<float>& values) {
  const uint32_t size = indexes.size();
  return Hex(sketcher.Sparse({{&size, 1}, indexes, values}));
}

// These come from the Python in docs/duplicates.md. They must never change.
TEST(Sketch, IsPinnedOnEveryInstructionSet) {
  const std::vector<float> three = {1, -2, 0.5};
  const std::vector<float> extreme = {0x1p100F, 1, -0x1p-149F};
  std::vector<float> wide(384);
  for (int i = 0; i < 384; ++i) wide[i] = (i * 37 % 101 - 50) / 8.0F;
  for (const simd::HashingKernels* kernels : simd::SupportedHashingKernels()) {
    const auto sketcher = [&](uint32_t bits, uint64_t seed) {
      return *Sketcher::Create(bits, seed, *kernels);
    };
    EXPECT_EQ(Hex(sketcher(64, 0).Dense(three, 3)), "95313e722136a544");
    EXPECT_EQ(Hex(sketcher(13, ~uint64_t{0}).Dense(three, 3)), "11e8");
    EXPECT_EQ(Hex(sketcher(32, 1).Dense(extreme, 3)), "429677ff");
    EXPECT_THAT(Hex(sketcher(4'096, 42).Dense(wide, 384)),
                testing::EndsWith("08a939ef04d1fcb532149d70e1672630"));
    EXPECT_EQ(SketchSparse(sketcher(128, 7), {4'294'967'295, 17}, {-1, 4.5}),
              "77d2e4243c2cc965f7a206ff3d29ed8d");
  }
}

TEST(Sketch, SparseEqualsDenseAtEveryLength) {
  std::mt19937 random(1);
  // The second dimension is too large for panels.
  for (const uint32_t dimension : {50, 20'000}) {
    std::vector<float> dense(size_t{7} * dimension);
    std::vector<uint32_t> sizes;
    std::vector<uint32_t> indexes;
    std::vector<float> values;
    for (uint32_t row = 0; row < 7; ++row) {
      sizes.push_back(3 * row);
      for (uint32_t i = 0; i < sizes.back(); ++i) {
        indexes.push_back(dimension - 1 - i * (dimension / 20));
        values.push_back(dense[row * dimension + indexes.back()] = Gaussian(1, random)[0]);
      }
    }
    const std::string longest = *Sketcher::Create(4'096, 5)->Dense(dense, dimension);
    for (const uint32_t bits : {1, 7, 8, 33, 100, 4'096}) {
      const Sketcher sketcher = *Sketcher::Create(bits, 5);
      const std::string sketches = *sketcher.Dense(dense, dimension);
      EXPECT_EQ(Hex(sketches), Hex(sketcher.Sparse({sizes, indexes, values})));
      const size_t bytes = sketcher.sketch_bytes();
      std::string start = longest.substr(size_t{6} * 512, bytes);
      start.back() &= 0xFF << (8 * bytes - bits);
      EXPECT_EQ(sketches.substr(6 * bytes), start);
      EXPECT_EQ(sketches.substr(0, bytes), std::string(bytes, 0));
    }
  }
}

TEST(Sketch, DifferingBitsEstimateTheAngleWithinTheBinomialError) {
  constexpr uint32_t kBits = 4'096;
  constexpr int kSeeds = 40;
  // Two components are the hardest case for weights that are not quite normal.
  for (const size_t copies : {1, 16}) {
    for (const double angle : {0.02, 0.4, pi / 2, 2.8}) {
      std::vector<float> two(4 * copies);
      for (size_t i = 0; i < copies; ++i) {
        two[i] = 3;
        two[2 * copies + i] = std::cos(angle);
        two[3 * copies + i] = std::sin(angle);
      }
      const double share = angle / pi;
      double sum = 0;
      double squares = 0;
      for (int seed = 0; seed < kSeeds; ++seed) {
        const std::string bits = *Sketcher::Create(kBits, seed)->Dense(two, 2 * copies);
        int flips = 0;
        for (size_t i = 0; i < kBits / 8; ++i) {
          flips += std::popcount<uint8_t>(bits[i] ^ bits[kBits / 8 + i]);
        }
        const double deviations = (flips - kBits * share) / std::sqrt(kBits * share * (1 - share));
        sum += deviations;
        squares += deviations * deviations;
      }
      EXPECT_LT(std::abs(sum) / std::sqrt(kSeeds), 3.5) << "biased at " << angle;
      EXPECT_NEAR(std::sqrt(squares / kSeeds), 1, 0.4) << "not binomial at " << angle;
    }
  }
}

TEST(Sketch, RefusesBadInput) {
  const auto message = [](const auto& result) { return std::string(result.status().message()); };
  EXPECT_THAT(message(Sketcher::Create(0, 0)), HasSubstr("1 to 4096"));
  EXPECT_THAT(message(Sketcher::Create(4'097, 0)), HasSubstr("1 to 4096"));
  const Sketcher sketcher = *Sketcher::Create(4'096, 0);
  const std::vector<float> values = {1, 2, 3, NAN};
  EXPECT_THAT(message(sketcher.Dense(values, 0)), HasSubstr("dimension is 0"));
  EXPECT_THAT(message(sketcher.Dense(values, 3)), HasSubstr("multiple"));
  EXPECT_THAT(message(sketcher.Dense(values, 2)), HasSubstr("row 1: component 1 is nan"));
  EXPECT_THAT(message(sketcher.Dense(std::vector<float>(8'000), 1)), HasSubstr("at most 7812"));
  using Counts = std::vector<uint32_t>;
  EXPECT_THAT(message(sketcher.Sparse({Counts{1, 2}, Counts{1, 2, 3, 4}, values})),
              HasSubstr("sizes add up to 3"));
  EXPECT_THAT(message(sketcher.Sparse({Counts{3, 1}, Counts{9, 2, 9, 4}, values})),
              HasSubstr("row 0: index 9 comes twice"));
  EXPECT_THAT(message(sketcher.Sparse({Counts{3, 1}, Counts{1, 2, 3, 4}, values})),
              HasSubstr("row 1: component 4 is nan"));
}

int Flips(const Signature& a, const Signature& b) {
  int flips = 0;
  for (size_t w = 0; w < a.words.size(); ++w) flips += std::popcount(a.words[w] ^ b.words[w]);
  return flips;
}

TEST(Signature, FlipsFollowTheDistanceWhereverThePairLies) {
  constexpr int kPairs = 40;
  std::mt19937 random(2);
  for (const size_t dimension : {1, 3, 200, 700}) {
    const Signer signer(Codebook(Metric::kL2, std::vector<float>(dimension)), /*width=*/2);
    for (const double widths : {0.1, 0.3, 0.6, 3.0}) {
      for (const float offset : {0, 1'000}) {
        int flips = 0;
        for (int pair = 0; pair < kPairs; ++pair) {
          std::vector<float> vector = Gaussian(dimension, random);
          for (float& x : vector) x += offset;
          const Signature before = signer.Sign(vector.data());
          vector[random() % dimension] += 2 * widths;
          flips += Flips(before, signer.Sign(vector.data()));
        }
        EXPECT_NEAR(flips / (kPairs * 512.0), FlipChance(widths), 0.03)
            << dimension << " dimensions, " << widths << " widths, offset " << offset;
      }
    }
  }
}

TEST(Signature, EveryInstructionSetStripesAndMatchesAlike) {
  std::mt19937 random(3);
  const std::vector<float> values = Gaussian(simd::kSignatureBits, random);
  const std::vector<float> offsets = Gaussian(simd::kSignatureBits, random);
  Signature stripes{};
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t odd = std::lrint(4 * values[i] + offsets[i]) & 1;
    stripes.words[i % 16 / 2] |= odd << (i % 2 * 32 + 31 - i / 16);
  }

  constexpr uint16_t kRows = 45;
  constexpr int kMaxFlips = 126;
  const auto tile = std::make_unique<simd::SignatureTile>();
  std::vector<Signature> signatures(kRows);
  for (uint16_t i = 0; i < kRows; ++i) {
    for (size_t w = 0; w < 8; ++w) tile->words[w][i] = signatures[i].words[w] = random();
    tile->tags[i] = i % 5;
    tile->partners[i] = {static_cast<uint16_t>(i / 2), static_cast<uint16_t>(kRows - i % 3)};
  }
  // The upper halves of the words are zero, so nearly all pairs agree in the second band.
  std::vector<simd::DigitSet> bands(2);
  bands[0].Add(5 * 16 + 3);
  bands[1].Add(2 * 16 + 9);
  bands[1].Add(7 * 16 + 15);
  signatures[7].words[7] = tile->words[7][7] |= uint64_t{1} << 62;
  std::vector<std::pair<int, int>> expected;
  for (int i = 0; i < kRows; ++i) {
    for (int j = i / 2; j < kRows - i % 3; ++j) {
      const bool in_first = ((signatures[i].words[5] ^ signatures[j].words[5]) >> 12 & 15) == 0;
      const bool in_second = i != 7 && j != 7;
      if (i % 5 != j % 5 && !in_first && in_second &&
          Flips(signatures[i], signatures[j]) <= kMaxFlips) {
        expected.emplace_back(i, j);
      }
    }
  }
  ASSERT_GT(expected.size(), 100);

  for (const simd::HashingKernels* kernels : simd::SupportedHashingKernels()) {
    Signature signature;
    kernels->stripe(values.data(), 4, offsets.data(), signature.words.data());
    EXPECT_EQ(signature.words, stripes.words);
    std::vector<simd::SignatureTile::Match> matches(size_t{kRows} * kRows);
    matches.resize(kernels->match(*tile, kRows, kMaxFlips, bands, matches.data()));
    std::vector<std::pair<int, int>> found;
    found.reserve(matches.size());
    for (const auto [row, partner] : matches) found.emplace_back(row, partner);
    EXPECT_EQ(found, expected);
  }
}

TEST(BandScan, ListsEachPairThatSharesABandOnce) {
  // Half of the signatures have so few bits set that they crowd one bucket.
  std::mt19937_64 random(4);
  std::vector<Signature> signatures(900);
  for (size_t i = 0; i < signatures.size(); ++i) {
    for (uint64_t& word : signatures[i].words) {
      word = random();
      for (size_t thin = 0; thin < i % 2 * 4; ++thin) word &= random();
    }
  }
  const Bands bands(3, 2);
  std::vector<std::vector<uint32_t>> keys(bands.size(), std::vector<uint32_t>(900));
  for (uint32_t band = 0; band < bands.size(); ++band) {
    bands.Keys(band, signatures, keys[band].data());
  }
  for (const JoinShape shape : {JoinShape{900, 900, 0}, {900, 200, 200}, {900, 700, 100}}) {
    std::vector<uint32_t> expected;
    double pairs = 0;
    for (uint32_t i = 0; i < shape.left_end; ++i) {
      for (uint32_t j = std::max(i + 1, shape.right_begin); j < shape.size; ++j, ++pairs) {
        const bool share =
            keys[0][i] == keys[0][j] || keys[1][i] == keys[1][j] || keys[2][i] == keys[2][j];
        if (share && Flips(signatures[i], signatures[j]) <= 250) expected.push_back(i * 900 + j);
      }
    }
    EXPECT_EQ(shape.pairs(), pairs);
    BandScan scan(signatures, shape, bands, 250, nullptr);
    std::vector<ItemPair> candidates;
    for (uint32_t band = 0; band < bands.size(); ++band) {
      for (scan.Start(band); !scan.done();) scan.Step(candidates);
    }
    std::vector<uint32_t> found;
    found.reserve(candidates.size());
    for (const ItemPair& pair : candidates) found.push_back(pair.left * 900 + pair.right);
    std::sort(found.begin(), found.end());
    EXPECT_TRUE(found == expected) << found.size() << " of " << expected.size();
  }
}

TEST(PlanBands, SpendsMoreOnAHigherTargetAndOnNearerStrangers) {
  const auto plan = [](double radii, double target) {
    PairHistogram histogram;
    histogram.Add(radii, 5e11);
    return PlanBands({histogram, 1'000'000, 128, target});
  };
  EXPECT_LT(plan(4, 0.9)->nanoseconds(), plan(4, 0.99)->nanoseconds());
  EXPECT_LT(plan(4, 0.99)->nanoseconds(), plan(4, 0.9999)->nanoseconds());
  EXPECT_LT(plan(40, 0.99)->bands, plan(4, 0.99)->bands);
  EXPECT_FALSE(plan(4, 1).has_value());
}

}  // namespace
}  // namespace sixhop
