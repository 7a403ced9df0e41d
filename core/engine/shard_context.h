#pragma once

#include "core/base/cancellation.h"
#include "core/base/thread_pool.h"
#include "core/engine/options.h"
#include "core/engine/shard_memory.h"
#include "core/engine/spare_memory.h"

namespace sixhop {

// What the background work of one shard draws on.
struct ShardContext {
  Store& store;
  ThreadPool& threads;
  SpareMemory& spare_memory;
  const EngineOptions& engine_options;
  const CollectionRecord& record;  // As it was opened. The view has the current options.
  ShardMemory& memory;
  Cancellation stopping;

  void Announce(UpkeepStep step) const {
    if (engine_options.on_upkeep) engine_options.on_upkeep(record.config.name, step);
  }
  void Report(const absl::Status& error) const {
    if (engine_options.on_error && !error.ok() && !absl::IsCancelled(error)) {
      engine_options.on_error(record.config.name, error);
    }
  }
};

}  // namespace sixhop
