#include "core/engine/footprint.h"

#include <algorithm>

#include "core/hnsw/graph.h"
#include "core/lsh/edge_sketches.h"
#include "core/simd/kernels.h"

namespace sixhop {

// A 4-bit code, the links of the base layer, and the original if it is resident.
size_t LeastBytesPerPoint(const CollectionConfig& config) {
  const size_t floats = config.options.memory == Memory::kResident ? config.dimension : 0;
  return config.dimension / 2 + sizeof(Link) * 2 * config.options.m + sizeof(float) * floats;
}

size_t AddedBytesPerVector(const CollectionConfig& config, const CollectionOptions& next) {
  const bool adds_lsh = next.lsh && !config.options.lsh;
  const bool adds_originals =
      next.memory == Memory::kResident && config.options.memory != Memory::kResident;
  if (!adds_lsh && !adds_originals) return 0;
  const auto codebook =
      std::make_shared<Codebook>(config.metric, std::vector<float>(config.dimension));
  // The new codes are made while the old ones serve.
  size_t bytes = codebook->coordinates() / 2;
  if (adds_originals) bytes += sizeof(float) * config.dimension;
  if (adds_lsh) {
    bytes += EdgeSketches(codebook, size_t{2} * std::max(config.options.m, next.m)).row_bytes() +
             SketchBlockBytes(*codebook, SketchUse::kScan) / simd::kSketchLanes;
  }
  return bytes;
}

}  // namespace sixhop
