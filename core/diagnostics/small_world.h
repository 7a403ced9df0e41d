// The degrees, reach and small-world measures of a layer.
#pragma once

#include "core/diagnostics/layer_copy.h"
#include "core/diagnostics/measures.h"

namespace sixhop {

// `entry` is the slot from which the layer's nodes should be reachable.
absl::StatusOr<GraphLayer> MeasureLayer(LayerCopy layer, Slot entry, uint64_t seed,
                                        const Cancellation& cancellation);

}  // namespace sixhop
