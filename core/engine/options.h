#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sixhop {

// The kinds of background work on a collection.
enum class UpkeepStep {
  kLoad,
  kIndexField,
  kRecentre,
  kConvert,
  kSketch,
  kSweep,
  kLink,
  kRebuild,
  kMend,
  kCompact,
  kSnapshot,
};

struct EngineOptions {
  // Threads for background work, shared by all collections. 0 means one for each usable core.
  size_t threads = 0;
  // Past this many vectors that wait to be linked, a collection's writes slow down.
  size_t max_pending_vectors = 1'000'000;
  // With fewer vectors than this, a graph is built by insertion.
  size_t min_bulk_vectors = 4'096;
  // Where compact collections keep a working copy of their vectors, in files without a name.
  std::string spill_folder = "/var/tmp";
  // What is left of the memory budget now, and negative past it. Unset, there is no budget.
  std::function<int64_t()> spare_memory_bytes;
  // The share of the usable cores for auditing live searches, of all collections together. Above 0.
  double audit_cpu_share = 0.01;
  // Called on an engine thread as each piece of background work begins. The work waits for it.
  std::function<void(std::string_view collection, UpkeepStep step)> on_upkeep;
  // Called on an engine thread when background work fails, such as a load or a snapshot.
  std::function<void(std::string_view collection, const absl::Status& error)> on_error;
};

}  // namespace sixhop
