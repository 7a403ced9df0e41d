#pragma once

#include <functional>

#include "core/engine/moments_cache.h"
#include "core/engine/search_counters.h"
#include "core/engine/search_inbox.h"
#include "core/engine/tuning.h"

namespace sixhop {

// What the searches of a shard share with its calibrator. Each part is thread-safe.
struct SearchMonitor {
  // `on_wish` asks for a step that waiting for the index should include, and `step_at` for another.
  SearchMonitor(std::function<void()> on_wish,
                const std::function<void(Clock::time_point)>& step_at)
      : tuning(std::move(on_wish)), moments([step_at] { step_at(Clock::now()); }), inbox(step_at) {}

  Tuning tuning;
  MomentsCache moments;
  SearchInbox inbox;
  SearchCounters counters;
};

}  // namespace sixhop
