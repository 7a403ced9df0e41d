#include "bench/driver/raw_kernels.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

#include "core/lsh/sketch.h"
#include "core/vectors/scorer.h"
#include "core/vectors/tile.h"

namespace sixhop::bench {
namespace {

constexpr double kSecondsPerKernel = 0.03;
constexpr size_t kBatchSlots = 40;
constexpr size_t kTileColumns = 512;
constexpr size_t kProductsPerPass = 100;

double SecondsEach(size_t count, const std::function<void()>& pass) {
  return TimeCallsFor(kSecondsPerKernel, 1, [&](size_t) { pass(); }).p50_seconds / count;
}

double SecondsPerScore(Scorer& scorer, std::span<const Slot> slots, bool prefetch) {
  std::array<float, kBatchSlots> scores;
  return SecondsEach(slots.size(), [&] {
    for (std::span<const Slot> rest = slots; !rest.empty();) {
      const std::span<const Slot> batch = rest.first(std::min(kBatchSlots, rest.size()));
      rest = rest.subspan(batch.size());
      if (prefetch) scorer.Prefetch(rest.first(std::min(kBatchSlots, rest.size())));
      scorer.Score(batch, scores.data());
    }
  });
}

}  // namespace

KernelSeconds TimeKernels(const Matrix& sample, size_t rows, uint32_t sketch_bits) {
  VectorTable table(
      std::make_shared<Codebook>(Metric::kCosine, std::vector<float>(sample.dimension)));
  SIXHOP_CHECK(rows >= sample.rows() && rows >= kTileColumns);
  OrExit(table.Grow(rows));
  KernelSeconds seconds;
  seconds.encode = SecondsEach(sample.rows(), [&] {
    for (Slot slot = 0; slot < sample.rows(); ++slot) table.Put(slot, sample.row(slot));
  });
  for (Slot slot = sample.rows(); slot < rows; ++slot) {
    table.CopyRow(slot, table, slot % sample.rows());
  }
  const Sketcher sketcher = OrExit(Sketcher::Create(sketch_bits, 0));
  seconds.sketch =
      SecondsEach(sample.rows(), [&] { OrExit(sketcher.Dense(sample.values, sample.dimension)); });

  std::vector<Slot> ordered(rows);
  std::ranges::iota(ordered, 0);
  std::vector<Slot> scattered = ordered;
  std::ranges::shuffle(scattered, std::minstd_rand());
  Scorer scorer;
  scorer.Aim(table, sample.row(0));
  seconds.code = SecondsPerScore(scorer, ordered, /*prefetch=*/false);
  seconds.scattered_code = SecondsPerScore(scorer, scattered, /*prefetch=*/true);

  Tile tile;
  tile.Reset(kTileColumns, table.codebook().coordinates());
  for (Slot slot = 0; slot < kTileColumns; ++slot) tile.AddCode(table.code(slot), /*dot=*/false);
  const std::vector<simd::ByteQuery> queries(simd::kTileRows, scorer.byte_query());
  seconds.tiled_code = SecondsEach(kProductsPerPass * kTileColumns * queries.size(), [&] {
    for (size_t i = 0; i < kProductsPerPass; ++i) tile.Multiply(queries);
  });

  scorer.Refine();
  seconds.exact = SecondsPerScore(scorer, ordered, /*prefetch=*/false);
  seconds.cached_exact =
      SecondsPerScore(scorer, std::span(ordered).first(kTileColumns), /*prefetch=*/false);
  seconds.scattered_exact = SecondsPerScore(scorer, scattered, /*prefetch=*/true);
  return seconds;
}

}  // namespace sixhop::bench
