// The limits on what users send. docs/api.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sixhop {

inline constexpr uint32_t kMaxDimension = 16'384;
inline constexpr uint32_t kMaxK = 10'000;
inline constexpr uint32_t kMaxEf = 100'000;
inline constexpr size_t kMaxIdBytes = 512;
inline constexpr size_t kMaxNameCharacters = 128;
inline constexpr size_t kMaxPayloadBytes = size_t{1} << 20;
inline constexpr size_t kMaxPayloadDepth = 32;
inline constexpr size_t kMaxFilterDepth = 32;
inline constexpr size_t kMaxFilterValues = 100'000;
inline constexpr size_t kMaxRequestBytes = size_t{64} << 20;
inline constexpr size_t kMaxBatchOperations = 1'000;
inline constexpr size_t kMaxBatchHits = 1'000'000;
inline constexpr uint32_t kMaxScrollPoints = 10'000;
inline constexpr uint32_t kMaxShards = 256;
inline constexpr size_t kMaxShardPoints = size_t{1} << 30;
// The patched payloads of one write, which a small patch can multiply by the collection's size.
inline constexpr size_t kMaxPatchedBytes = size_t{1} << 30;

// Squared distances between vectors of this length still fit a float32.
inline constexpr double kMaxVectorNorm = 1e18;

inline constexpr uint32_t kMinM = 4;
inline constexpr uint32_t kMaxM = 64;
inline constexpr uint32_t kMinEfConstruction = 8;
inline constexpr uint32_t kMaxEfConstruction = 4'096;

}  // namespace sixhop
