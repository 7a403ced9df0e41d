// The kinds of upkeep that replace a shard's arrays. Readers go on with the old ones. All are
// for the graph's owner, and return ABORTED while a failed commit is unsettled.
#pragma once

#include "core/engine/shard_context.h"

namespace sixhop {

// Codes the vectors around a new centre if the data has moved away from the old one, and returns
// whether it did. Writers wait only while the vectors that came meanwhile are coded.
absl::StatusOr<bool> Recentre(const ShardContext& context, const Graph& graph);

// Keeps the vectors as the options `memory` and `lsh` now say, in the same way.
absl::Status Convert(const ShardContext& context, const Graph& graph);

// The slots that a compaction keeps.
Bitset SlotsInUse(const Bitset& live, const Graph& graph);

// Renumbers the slots without gaps, which gives the memory of the free ones back, and replaces
// `graph`. Writers wait for one copy of the points. If memory is short, the result is compact, and
// Convert is to follow. Returns the dead slots of the new graph, which
// no reader sees.
absl::StatusOr<Bitset> Compact(const ShardContext& context, Graph& graph);

}  // namespace sixhop
