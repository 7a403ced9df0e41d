// The degrees, reach and small-world measures of a layer.
#pragma once

#include "core/base/thread_pool.h"
#include "core/diagnostics/layer_copy.h"
#include "core/diagnostics/measures.h"

namespace sixhop {

// `entry` is the slot from which the layer's nodes should be reachable.
absl::StatusOr<GraphLayer> MeasureLayer(const LayerCopy& layer, Slot entry, uint64_t seed,
                                        ThreadPool& threads, const Cancellation& cancellation);

}  // namespace sixhop
