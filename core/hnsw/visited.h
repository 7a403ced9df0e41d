#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/hnsw/graph.h"

namespace sixhop {

// The slots that a walk has met: a bit each, and a log of them, so that clearing costs no more than
// the walk did.
class Visited {
 public:
  // Forgets all. From now on, slots at or beyond `limit` count as met.
  void Reset(size_t limit) {
    for (size_t i = 0; i < size_; ++i) words_[log_[i] / 64] = 0;
    size_ = 0;
    limit_ = limit;
    if (words_.size() * 64 < limit) words_.resize(limit / 64 + 1);
  }

  // A function that appends a slot to the log, unless it was met before. It takes up to kMaxLinks.
  auto Adder() {
    MakeRoom();
    return [this](Slot slot) {
      if (slot >= limit_) return;
      const uint64_t word = words_[slot / 64];
      const uint64_t marked = words_[slot / 64] = word | uint64_t{1} << (slot % 64);
      log_[size_] = slot;
      size_ += static_cast<size_t>(marked != word);
    };
  }
  void Add(Slot slot) { Adder()(slot); }

  // Appends the targets that were not met before to the log.
  void AddNew(LinkList links) {
    MakeRoom();
    uint64_t* const words = words_.data();
    Slot* out = log_.data() + size_;
    const size_t limit = limit_;
    for (size_t i = 0; i < links.capacity(); ++i) {
      const Link link = links[i];
      const Slot slot = link.target();
      if (slot >= limit) [[unlikely]] {
        if (link.end()) break;
        continue;
      }
      // No branch on whether it is new, which no processor could predict.
      const uint64_t word = words[slot / 64];
      const uint64_t marked = word | uint64_t{1} << (slot % 64);
      words[slot / 64] = marked;
      *out = slot;
      out += static_cast<size_t>(marked != word);
    }
    size_ = out - log_.data();
  }

  size_t size() const { return size_; }
  // Part of the log, valid until the next addition.
  std::span<const Slot> between(size_t begin, size_t end) const {
    return {log_.data() + begin, end - begin};
  }

 private:
  void MakeRoom() {
    if (log_.size() < size_ + kMaxLinks) log_.resize(2 * (size_ + kMaxLinks));
  }

  std::vector<uint64_t> words_;
  std::vector<Slot> log_;
  size_t size_ = 0;
  size_t limit_ = 0;
};

}  // namespace sixhop
