#include "core/vectors/byte_codes.h"

#include <xxhash.h>

#include <algorithm>

#include "core/vectors/scorer.h"

namespace sixhop {
namespace {

constexpr size_t kPrefetchDistanceMembers = 6;

}  // namespace

absl::Status ByteCodes::Grow(size_t size) {
  SIXHOP_RETURN_IF_ERROR(bytes_.Grow(size));
  return factors_.Grow(size);
}

void ByteCodes::Encode(uint32_t member, const VectorTable& vectors, Slot slot) const {
  thread_local Projected projected;
  thread_local std::vector<float> buffer;
  vectors.codebook().Project(vectors.original(slot, buffer).data(), /*centred=*/true, projected);
  const simd::ByteScale scale =
      simd::BestKernels().quantize(projected.direction.data(), coordinates(), bytes_[member]);
  *factors_[member] = {projected.norm, projected.norm * scale.step,
                       dot_ ? Scorer::Weight(vectors, slot) : 1, scale.sum};
}

uint64_t ByteCodes::Hash(uint32_t member) const {
  // The exponent and the first bits of the length.
  const uint32_t length = std::bit_cast<uint32_t>(factors_[member]->norm) >> 16;
  return XXH3_64bits_withSeed(bytes_[member], coordinates(), length);
}

ByteCodes::Factors ByteCodes::FactorsOf(uint32_t member, Measure measure) const {
  const Factors factors = *factors_[member];
  if (!dot_ || measure == Measure::kForLinks) return factors;
  return {1, factors.norm > 0 ? factors.step / factors.norm : 0, 1, factors.sum};
}

void ByteCodes::Prefetch(uint32_t member) const {
  bytes_.Prefetch(member);
  factors_.Prefetch(member);
}

void ByteCodes::Fill(Tile& tile, std::span<const uint32_t> members, Measure measure) const {
  tile.Reset(members.size(), coordinates());
  for (size_t i = 0; i < members.size(); ++i) {
    Prefetch(members[std::min(i + kPrefetchDistanceMembers, members.size() - 1)]);
    const Factors factors = FactorsOf(members[i], measure);
    tile.AddBytes(bytes_[members[i]], factors.step, factors.norm, factors.weight);
  }
}

size_t ByteCodes::Multiply(Tile& tile, std::span<const uint32_t> members, Measure measure) const {
  const size_t rows = std::min(members.size(), simd::kTileRows);
  simd::ByteQuery queries[simd::kTileRows];
  for (size_t r = 0; r < rows; ++r) {
    if (rows + r < members.size()) Prefetch(members[rows + r]);
    const Factors factors = FactorsOf(members[r], measure);
    queries[r] = {.bytes = bytes_[members[r]],
                  .coordinates = coordinates(),
                  .sum = factors.sum,
                  .offset = factors.norm * factors.norm,
                  .norm_weight = 1,
                  .product_weight = -2 * factors.step};
  }
  tile.Multiply({queries, rows});
  return rows;
}

}  // namespace sixhop
