// The kernels on tiles of codes and on blocks of sketches.
#include <algorithm>
#include <bit>
#include <cstring>

#include "tests/core/index/kernels_test.h"

namespace sixhop::simd {
namespace {

TEST_P(KernelsTest, MultiplyMatchesPlainLoopsForBothKindsOfColumn) {
  constexpr size_t kColumns = 2 * kPanelColumns;
  for (const size_t n : {128, 384}) {
    std::vector<uint32_t> panels(kColumns * n / 4);
    std::vector<std::vector<float>> columns;
    for (size_t c = 0; c < kColumns; ++c) {
      uint32_t* column = &panels[c / kPanelColumns * kPanelColumns * n / 4 + c % kPanelColumns];
      if (c % 2 == 0) {
        const std::vector<int8_t> bytes = c == 0 ? std::vector<int8_t>(n, 127) : Bytes<int8_t>(n);
        kernels().pack_bytes(bytes.data(), n, column);
        for (float& x : columns.emplace_back(bytes.begin(), bytes.end()))
          x = std::floor(x / 2) + 64;
      } else {
        const std::vector<uint8_t> code = Bytes<uint8_t>(n / 2);
        std::vector<float>& levels = columns.emplace_back(Levels(code.data(), n));
        EXPECT_EQ(kernels().pack_code(code.data(), n, column), Dot(levels, levels));
        for (float& level : levels) level += 7.5F;
      }
    }
    std::vector<std::vector<int8_t>> rows = {std::vector<int8_t>(n, -127)};
    while (rows.size() < kTileRows) rows.push_back(Bytes<int8_t>(n));
    const int8_t* starts[kTileRows];
    for (size_t r = 0; r < kTileRows; ++r) starts[r] = rows[r].data();
    std::vector<int32_t> products(kTileRows * kColumns);
    kernels().multiply(starts, panels.data(), kColumns, n, products.data());
    for (size_t i = 0; i < products.size(); ++i) {
      ASSERT_EQ(products[i], Dot(rows[i / kColumns], columns[i % kColumns])) << i;
    }
  }
}

TEST_P(KernelsTest, NearestAndWithinPickByScore) {
  for (const size_t count : {kPanelColumns, kMaxNearestColumns}) {
    // Whole numbers below 2^13, so that every score is exact, and some are equal or negative.
    std::vector<int32_t> products(count);
    std::vector<float> offset(count);
    std::vector<float> scale(count);
    std::vector<float> extra(count);
    std::vector<float> scores(count);
    std::vector<std::pair<float, uint32_t>> order;
    for (uint32_t c = 0; c < count; ++c) {
      products[c] = random_() % 100;
      offset[c] = random_() % 500;
      scale[c] = 1 + random_() % 2;
      extra[c] = 1 + random_() % 3;
      scores[c] = 300 + offset[c] - 2 * scale[c] * (products[c] - 10);
      order.emplace_back(std::max(scores[c], 0.0F) * extra[c], c);
    }
    std::ranges::sort(order);
    const TileRow row = {products.data(), 10, -2, 300};
    const TileColumns columns = {count, offset.data(), scale.data(), extra.data()};
    std::vector<TileHit> hits(count);
    kernels().nearest(row, columns, 20, hits.data());
    for (size_t i = 0; i < 20; ++i) EXPECT_EQ(std::pair(hits[i].score, hits[i].column), order[i]);

    const size_t found = kernels().within(row, columns, 5, 200, hits.data());
    size_t i = 0;
    for (uint32_t c = 0; c < count; ++c) {
      if (scores[c] - 5 * extra[c] > 200) continue;
      EXPECT_EQ(hits[i].column, c);
      EXPECT_EQ(hits[i++].score, scores[c] - 5 * extra[c]);
    }
    EXPECT_EQ(found, i);
  }
}

TEST_P(KernelsTest, SketchesAreSignsAndScreenByTheirProducts) {
  for (const auto& [n, bits] : {std::pair<size_t, size_t>{128, 128}, {384, 256}, {4096, 2048}}) {
    const std::vector<float> query = Normal(n);
    const std::vector<uint8_t> from = Bytes<uint8_t>(n / 2);
    const std::vector<float> start = Levels(from.data(), n);
    std::vector<uint8_t> block(kSketchFactorBytes + 2 * bits);
    std::vector<double> estimates;
    for (size_t lane = 0; lane < kSketchLanes; ++lane) {
      const std::vector<uint8_t> to = Bytes<uint8_t>(n / 2);
      std::vector<float> edge = Levels(to.data(), n);
      for (size_t i = 0; i < n; ++i) edge[i] = 2 * edge[i] - start[i];
      std::vector<float> signs(bits);
      for (size_t i = 0; i < bits; ++i) signs[i] = edge[i] < 0 ? -1 : 1;
      const SketchSums sums = kernels().sketch({from.data(), 1}, {to.data(), 2}, n, bits,
                                               &block[kSketchFactorBytes + SketchByte(lane)]);
      EXPECT_EQ(sums.squared_length, Dot(edge, edge));
      EXPECT_EQ(sums.along_from, Dot(edge, start));
      EXPECT_EQ(sums.absolute_sum, Dot(signs, edge));
      EXPECT_EQ(sums.signs_from, Dot(signs, start));
      const uint32_t factors =
          std::bit_cast<uint32_t>(4.0F * lane) | std::bit_cast<uint32_t>(-2.0F) >> 16;
      std::memcpy(&block[4 * lane], &factors, 4);
      estimates.push_back(4.0 * lane - 2 * (Dot(signs, query) + 3));
    }
    std::vector<uint8_t> tables(4 * bits);
    const SketchQuery sketch = {tables.data(), bits,
                                kernels().tabulate(query.data(), bits, tables.data())};
    // Seven deviations of the tables' rounding.
    const double tolerance = 2 * sketch.step * std::sqrt(bits);
    for (size_t lane = 0; lane < kSketchLanes; ++lane) {
      EXPECT_EQ(kernels().screen(sketch, block.data(), 3, estimates[lane] + tolerance) >> lane & 1,
                1);
      EXPECT_EQ(kernels().screen(sketch, block.data(), 3, estimates[lane] - tolerance) >> lane & 1,
                0);
    }
  }
}

}  // namespace
}  // namespace sixhop::simd
