#pragma once

#include "core/engine/graph_snapshot.h"
#include "core/engine/shard_context.h"

namespace sixhop {

struct Recovered {
  Graph graph;
  Repairs repairs;
  uint64_t graph_changes = 0;  // How far the graph is from its snapshot.
};

// Loads a shard into its memory. Rows are the only truth: a row that the graph snapshot lacks
// becomes pending, and a node without a row is swept. A damaged snapshot is reported and done
// without. DATA_LOSS if the rows do not add up to their count and digest.
absl::StatusOr<Recovered> Recover(const ShardContext& context);

}  // namespace sixhop
