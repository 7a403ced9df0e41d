// The graph as a cache in the store. docs/storage.md has its byte tables.
#pragma once

#include <memory>
#include <vector>

#include "core/base/cancellation.h"
#include "core/engine/view.h"
#include "core/model/store.h"

namespace sixhop {

// The work that a graph still needs.
struct Repairs {
  std::vector<Slot> to_relink;     // Nodes that lost most of their links.
  std::vector<Slot> to_find;       // Remote nodes that a search may pass by.
  uint64_t unchecked_changes = 0;  // Nodes added and removed since remote ones were looked for.
};

struct GraphSnapshot {
  std::shared_ptr<const Codebook> codebook;
  Graph graph;
  std::vector<uint64_t> versions;  // By slot: the row version of a node or a copy, or else 0.
  Repairs repairs;
};

// Only the graph's owner may call it, with a view that covers the graph's slots.
absl::Status WriteGraphSnapshot(Store& store, ShardId shard, const Graph& graph,
                                const Repairs& repairs, const View& view,
                                const Cancellation& cancellation);

// NOT_FOUND if there is none, and DATA_LOSS unless it is a whole graph that fits the collection.
absl::StatusOr<GraphSnapshot> ReadGraphSnapshot(Store& store, ShardId shard,
                                                const CollectionConfig& config);

}  // namespace sixhop
