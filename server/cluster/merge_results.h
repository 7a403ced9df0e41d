#pragma once

#include <span>

#include "core/model/collection.h"
#include "sixhop/v1/search.pb.h"

namespace sixhop::server {

// Joins the shards' answers to one query, and moves from them. Counts and hops add up. The plan is
// that of the shard that computed the most distances, and the time that of the slowest.
void MergeResults(std::span<v1::SearchResponse* const> parts, const v1::SearchOptions& options,
                  Metric metric, v1::SearchResponse& out);

}  // namespace sixhop::server
