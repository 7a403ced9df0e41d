// A shard's calibration in the store, so that a restart need not measure again.
#pragma once

#include <map>

#include "core/engine/shard_context.h"
#include "core/engine/tuning.h"

namespace sixhop {

struct Calibration {
  struct Kind {
    RecallCurve curve;
    uint32_t stored_tries = 0;  // The stored points that were searched for, those that scanned too.
    bool complete = false;      // No more of them are needed.
  };

  Vintage vintage;
  std::map<SearchKind, Kind> kinds;
};

absl::Status WriteCalibration(const ShardContext& context, const Calibration& calibration);
// Empty if none is stored or it is damaged. The shard has just been loaded.
Calibration ReadCalibration(const ShardContext& context);

}  // namespace sixhop
