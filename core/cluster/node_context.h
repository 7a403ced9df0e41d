#pragma once

#include <functional>
#include <string>

#include "core/base/thread_pool.h"
#include "core/cluster/peers.h"
#include "core/cluster/slots.h"
#include "core/engine/engine.h"

namespace sixhop::cluster {

inline constexpr size_t kMaxCopiesAtOnce = 4;

// What the parts of a node share. All of it outlives them.
struct NodeContext {
  std::string id;
  Engine& engine;
  Log& log;
  Peers& peers;
  // RESOURCE_EXHAUSTED while replicas must add no data. They pause, because another would not
  // refuse.
  std::function<absl::Status()> check_room;
  // Called on any thread, when a problem begins or changes.
  std::function<void(const absl::Status& problem)> on_problem;
  mutable Slots copies{kMaxCopiesAtOnce};
};

}  // namespace sixhop::cluster
