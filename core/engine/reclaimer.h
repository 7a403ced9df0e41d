#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "core/model/slot.h"

namespace sixhop {

// Holds slots back until older readers have left. A slot waits twice: after its point dies, before
// its node may leave the graph, so that readers who still see the point can find it; and after
// that, before it may be reused, so that no reader stands on it.
//
// Views hold the token of the epoch in which they were made. Not thread-safe, but any thread may
// drop a token.
class Reclaimer {
 public:
  // Ends the epoch, if there is one, with these slots. Returns the next one's token.
  std::shared_ptr<void> Advance(std::vector<Slot> died = {}, std::vector<Slot> swept = {}) {
    if (!epochs_.empty()) {
      epochs_.back()->died = std::move(died);
      epochs_.back()->swept = std::move(swept);
    }
    const auto epoch = epochs_.emplace_back(std::make_shared<Epoch>());
    return {epoch.get(), [epoch](void*) { epoch->left = true; }};
  }

  // The dead slots that no reader sees any more.
  std::vector<Slot> TakeUnseen() { return Take(unseen_); }
  // The swept slots that no reader can reach any more.
  std::vector<Slot> TakeFree() { return Take(free_); }
  // Whether readers held anything back at the last Take.
  bool waiting() const { return epochs_.size() > 1 || !unseen_.empty(); }

 private:
  struct Epoch {
    std::atomic<bool> left = false;
    std::vector<Slot> died;
    std::vector<Slot> swept;
  };

  std::vector<Slot> Take(std::vector<Slot>& slots) {
    for (; epochs_.size() > 1 && epochs_.front()->left; epochs_.pop_front()) {
      const Epoch& epoch = *epochs_.front();
      unseen_.insert(unseen_.end(), epoch.died.begin(), epoch.died.end());
      free_.insert(free_.end(), epoch.swept.begin(), epoch.swept.end());
    }
    return std::exchange(slots, {});
  }

  std::deque<std::shared_ptr<Epoch>> epochs_;
  std::vector<Slot> unseen_;
  std::vector<Slot> free_;
};

}  // namespace sixhop
