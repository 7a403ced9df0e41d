#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/base/bitset.h"
#include "core/engine/pending_queue.h"
#include "core/hnsw/graph.h"
#include "core/lsh/edge_sketches.h"
#include "core/model/collection.h"
#include "core/model/point_table.h"
#include "core/search/searcher.h"
#include "core/vectors/vector_table.h"

namespace sixhop {

// The points of a shard at one position.
struct PointSet {
  PointTable points;
  VectorTable vectors;
  std::shared_ptr<const Bitset> live;        // Its size is the number of slots.
  std::shared_ptr<const Bitset> searchable;  // The live points with a vector.
  uint64_t point_count = 0;
  uint64_t vector_count = 0;
  uint64_t payload_count = 0;
  uint64_t mean_payload_bytes = 0;  // Of all that were loaded or written, replaced ones too.
  uint64_t memory_bytes = 0;
  uint64_t vector_changes = 0;  // Vectors added or removed since the shard was loaded.
  uint64_t stale_rows = 0;      // Rows and payloads replaced or deleted since then.
};

// One state of a shard. It never changes, except that the graph's links keep improving. For as long
// as it is held, each of its searchable slots is pending or in its graph, and none is reused.
struct View : PointSet {
  Graph graph;
  PendingQueue pending;
  CollectionOptions options;
  std::shared_ptr<void> epoch;                // See Reclaimer.
  std::optional<EdgeSketches> edge_sketches;  // Of this graph.
  // Rises when walks change their character: with a new graph, and when `lsh` is switched.
  uint64_t graph_generation = 0;

  // Whether pending vectors get linked.
  bool wants_graph() const { return vector_count >= options.graph_threshold; }

  // The pending vectors past which writes slow down. It grows with the graph, so that each bulk
  // build of a long import at least doubles it.
  size_t PendingLimit(size_t at_least) const { return std::max(at_least, graph.size()); }

  Census CensusOf(uint64_t matches, bool filtered) const {
    return {.vectors = vector_count,
            .matches = matches,
            .pending = pending.size(),
            .graph_threshold = options.graph_threshold,
            .has_graph = graph.entry() != kNoSlot,
            .filtered = filtered,
            .dot = vectors.codebook().metric() == Metric::kDot};
  }

  // `matches` are `count` of the searchable slots.
  SearchSpace SpaceOf(Matches matches, uint64_t count, bool filtered) const {
    return {points,
            vectors,
            graph,
            pending.slots(),
            matches,
            CensusOf(count, filtered),
            edge_sketches ? &*edge_sketches : nullptr};
  }

  uint64_t index_bytes() const {
    return graph.memory_bytes() + (edge_sketches ? edge_sketches->memory_bytes() : 0);
  }
};

}  // namespace sixhop
