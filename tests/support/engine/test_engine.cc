#include "tests/support/engine/test_engine.h"

#include <chrono>
#include <utility>

#include "tests/support/engine/must.h"

namespace sixhop::test {

TestEngine::TestEngine(Store& store, EngineOptions options) : options_(std::move(options)) {
  options_.on_upkeep = [this](std::string_view, UpkeepStep step) {
    {
      const std::lock_guard lock(mutex_);
      ++counts_[step];
    }
    gate(step).Pass();
    if (step == UpkeepStep::kRebuild) link_gate().Pass();
  };
  options_.on_error = [this](std::string_view, const absl::Status& error) {
    const std::lock_guard lock(mutex_);
    errors_.push_back(error);
  };
  Start(store);
}

TestEngine::~TestEngine() { Shut(Stop::kAbandon); }

void TestEngine::Shut(Stop stop) {
  {
    const std::lock_guard lock(mutex_);
    for (auto& [step, gate] : gates_) gate.Open();
  }
  if (stop == Stop::kClose) Must(engine_->Close());
  engine_.reset();
}

void TestEngine::Start(Store& store) {
  store_ = &store;
  counts_.clear();
  errors_.clear();
  engine_ = Must(Engine::Open(store, options_));
}

void TestEngine::Restart(Stop stop) {
  Shut(stop);
  Start(*store_);
}

Gate& TestEngine::gate(UpkeepStep step) {
  const std::lock_guard lock(mutex_);
  return gates_[step];
}

size_t TestEngine::count(UpkeepStep step) const {
  const std::lock_guard lock(mutex_);
  return counts_.contains(step) ? counts_.at(step) : 0;
}

std::vector<absl::Status> TestEngine::errors() const {
  const std::lock_guard lock(mutex_);
  return errors_;
}

Cancellation Patience() {
  // These waits are for whole builds, at a low priority and perhaps under a sanitizer.
  constexpr std::chrono::seconds kWorkPatienceSeconds = 5 * kPatienceSeconds;
  return Cancellation([deadline = std::chrono::steady_clock::now() + kWorkPatienceSeconds] {
    if (std::chrono::steady_clock::now() < deadline) return absl::OkStatus();
    return absl::DeadlineExceededError("the test's patience ran out");
  });
}

}  // namespace sixhop::test
