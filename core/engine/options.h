#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "absl/status/status.h"

namespace sixhop {

// The kinds of background work on a collection.
enum class UpkeepStep {
  kLoad,
  kIndexField,
  kRecentre,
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
  // Called on an engine thread as each piece of background work begins. The work waits for it.
  std::function<void(std::string_view collection, UpkeepStep step)> on_upkeep;
  // Called on an engine thread when background work fails, such as a load or a snapshot.
  std::function<void(std::string_view collection, const absl::Status& error)> on_error;
};

}  // namespace sixhop
