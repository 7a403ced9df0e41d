#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/model/slot.h"

namespace sixhop {

// The slots that wait to be linked, oldest first. A copy is cheap, and keeps its contents while the
// one handle that is changed goes on: entries are only ever written beyond every copy's end.
class PendingQueue {
 public:
  std::span<const Slot> slots() const { return slots_; }
  size_t size() const { return slots_.size(); }

  void Append(std::span<const Slot> added) {
    if (added.empty()) return;
    if (added.size() > room_) MoveTo(2 * (size() + added.size()), [](Slot) { return true; });
    std::ranges::copy(added, slots_.data() + size());
    slots_ = {slots_.data(), size() + added.size()};
    room_ -= added.size();
  }

  // Removes these slots, which are in the queue in this order.
  void Remove(std::span<const Slot> gone) {
    if (gone.empty()) return;
    if (gone.back() == slots_[gone.size() - 1]) {
      slots_ = slots_.subspan(gone.size());
    } else {
      KeepIf([&](Slot slot) {
        if (gone.empty() || slot != gone.front()) return true;
        gone = gone.subspan(1);
        return false;
      });
    }
    if (slots_.empty()) *this = {};
  }

  template <class Keep>
  void KeepIf(Keep keep) {
    MoveTo(size(), keep);
  }

 private:
  template <class Keep>
  void MoveTo(size_t capacity, Keep keep) {
    auto buffer = std::make_shared<std::vector<Slot>>(capacity);
    slots_ = {buffer->begin(), std::ranges::copy_if(slots_, buffer->begin(), keep).out};
    room_ = capacity - size();
    buffer_ = std::move(buffer);
  }

  std::shared_ptr<std::vector<Slot>> buffer_;
  std::span<Slot> slots_;
  size_t room_ = 0;
};

}  // namespace sixhop
