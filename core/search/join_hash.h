// The hash route of a join: signs the items, and measures the pairs that share a band.
#pragma once

#include "core/lsh/band_plan.h"
#include "core/search/join_run.h"

namespace sixhop {

// The Euclidean distance (of unit vectors, under cosine) that the signatures must cover to find
// every pair within max_distance, with room for rounding. Above zero.
double JoinRadius(const JoinItems& items, float max_distance);

// Estimates the distances of the join's pairs from a seeded sample. The join has pairs.
absl::StatusOr<PairHistogram> SamplePairs(JoinRun& run, double radius);

absl::Status JoinByHashing(JoinRun& run, double radius, const BandPlan& plan);

// What JoinByHashing takes for signatures and buckets.
size_t HashingBytes(size_t items, size_t threads);

}  // namespace sixhop
