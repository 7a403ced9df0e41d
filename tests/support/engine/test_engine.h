#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/engine/engine.h"
#include "tests/support/gate.h"

namespace sixhop::test {

// An Engine that a test can restart, and whose background work it can count and block.
class TestEngine {
 public:
  enum class Stop { kClose, kAbandon };

  // Takes over the two callbacks of `options`. `store` must outlive it, or last until Shut.
  explicit TestEngine(Store& store, EngineOptions options = {});
  ~TestEngine();

  Engine* operator->() const { return engine_.get(); }

  // Opens every gate and ends the engine. No Collection handle may be left.
  void Shut(Stop stop);
  // Opens an engine again, and starts the counts and errors anew.
  void Start(Store& store);
  void Restart(Stop stop);

  // Each piece of such work passes this gate as it begins.
  Gate& gate(UpkeepStep step);
  size_t count(UpkeepStep step) const;
  // Vectors enter a graph by either of two steps. These two cover both.
  Gate& link_gate() { return gate(UpkeepStep::kLink); }
  size_t link_count() const { return count(UpkeepStep::kLink) + count(UpkeepStep::kRebuild); }
  // What background work has reported.
  std::vector<absl::Status> errors() const;

 private:
  Store* store_ = nullptr;
  EngineOptions options_;

  mutable std::mutex mutex_;  // Guards the three below.
  std::map<UpkeepStep, Gate> gates_;
  std::map<UpkeepStep, size_t> counts_;
  std::vector<absl::Status> errors_;

  std::unique_ptr<Engine> engine_;
};

// Ends a wait with DEADLINE_EXCEEDED when patience runs out.
Cancellation Patience();

}  // namespace sixhop::test
