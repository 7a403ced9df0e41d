#pragma once

#include <cstdint>
#include <string>

#include "core/base/status.h"
#include "core/model/store.h"

namespace sixhop {

// Checks a shard's points as they pass in order of id, and then that they are the ones that its
// state describes. Both calls return DATA_LOSS.
class PointAudit {
 public:
  explicit PointAudit(const CollectionConfig& config)
      : dimension_(config.dimension), metric_(config.metric) {}

  // Fails for a point that is out of order, or that an upsert would refuse.
  absl::Status Add(const StoredPoint& point);
  absl::Status Finish(const ShardState& state) const;

  uint64_t count() const { return found_.row_count; }

 private:
  absl::Status Check(const StoredPoint& point) const;

  uint32_t dimension_;
  Metric metric_;
  std::string last_id_;
  ShardState found_;
};

}  // namespace sixhop
