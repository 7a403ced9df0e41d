#include "client/cli/formats/numbers.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "client/cli/formats/input.h"

namespace sixhop::formats {
namespace {

// The C library rounds correctly, and shares no code with the parser.
void ExpectLikeStrtof(const std::string& text) {
  const float expected = std::strtof(text.c_str(), nullptr);
  const std::string padded = text + std::string(Input::kPaddingBytes, ',');
  const std::string_view view(padded.data(), text.size());
  float value = 0;
  ASSERT_EQ(ParsePaddedFloats({&view, 1}, '.', &value), std::isfinite(expected) ? 1 : 0) << text;
  if (std::isfinite(expected)) {
    ASSERT_EQ(std::bit_cast<uint32_t>(value), std::bit_cast<uint32_t>(expected)) << text;
  }
}

std::string Print(const char* format, int digits, double value) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), format, digits, value);
  return text.data();
}

TEST(Numbers, RoundsOnceAtAndAroundTies) {
  std::mt19937 random(1);
  for (int i = 0; i < 40'000 && !HasFailure(); ++i) {
    const float low = i % 2 == 0 ? std::bit_cast<float>(static_cast<uint32_t>(random()))
                                 : std::normal_distribution<float>()(random);
    if (!std::isfinite(low)) continue;
    const double tie = (double{low} + std::nextafter(low, 0.0F)) / 2;
    for (const double value : {double{low}, tie}) {
      ExpectLikeStrtof(Print("%.*e", random() % 26, value));
      ExpectLikeStrtof(Print("%.*f", random() % 26, value));
    }
  }
}

TEST(Numbers, ReadsTheEdgesOfTheRange) {
  // The first two round the other way if they pass through a double.
  for (const char* text : {"1.00000005960464477539063",
                           "7.038531e-26",
                           "-0",
                           "-0.0",
                           "0e+00",
                           "1e-45",
                           "-1.4e-45",
                           "7e-46",
                           "-1e-60",
                           "1.17549435e-38",
                           "1.1754942e-38",
                           "3.4028235e+38",
                           "3.4028236e+38",
                           "16777217",
                           "123456789",
                           "1e5",
                           "+1.5",
                           ".5",
                           "5.",
                           "1E-03",
                           "1e+100"}) {
    ExpectLikeStrtof(text);
  }
}

TEST(Numbers, RefusesWhatIsNoFiniteNumber) {
  float value = 0;
  for (const char* text :
       {"", "-", ".", "nan", "inf", "1e", "1e+", "0x10", "1,5", "+-1", "1.2.3"}) {
    EXPECT_FALSE(ParseFloat(text, '.', value)) << text;
  }
  EXPECT_FALSE(ParseFloat("1.5", ',', value));
  EXPECT_TRUE(ParseFloat("-1,5E+01", ',', value));
  EXPECT_EQ(value, -15);
}

TEST(Numbers, RefusesAShortNumberWithAnyByteSpoiled) {
  for (const std::string good : {"0.5", "-0.1234", "1.12345678"}) {
    for (size_t i = 0; i < good.size(); ++i) {
      for (const char bad : {'/', ':', 'x', '\xB5'}) {
        std::string padded = good + std::string(Input::kPaddingBytes, '7');
        padded[i] = bad;
        const std::string_view text(padded.data(), good.size());
        float value = 0;
        EXPECT_EQ(ParsePaddedFloats({&text, 1}, '.', &value), 0) << text;
      }
    }
  }
}

TEST(Numbers, ReadsListsAsProgramsPrintThem) {
  for (const char* text :
       {"[1, -2.5, 300]", "[ 1.  -2.5\n  3.e+02 ]", "{1,-2.5,300}", "1 -2.5 300", "[[1,-2.5,300]]",
        "(1, -2.5, 300)", "[np.float32(1.0), np.float32(-2.5), np.float64(300.0)]"}) {
    std::vector<float> vector;
    EXPECT_TRUE(ParseVector(text, vector).ok()) << text;
    EXPECT_EQ(vector, (std::vector<float>{1, -2.5, 300})) << text;
  }
}

TEST(Numbers, RefusesBrokenLists) {
  for (const char* text : {"[1,,2]", "[1,2,]", "[1 2", "[0,1 0,2]", "[1-2]", "[[1,2],[3,4]]",
                           "[1 ... 2]", "[1, nan]"}) {
    std::vector<float> vector;
    EXPECT_FALSE(ParseVector(text, vector).ok()) << text;
  }
}

}  // namespace
}  // namespace sixhop::formats
