#pragma once

#include <span>

#include "absl/container/flat_hash_set.h"
#include "core/model/duplicates.h"
#include "core/search/join_run.h"

namespace sixhop {

// Turns items back into points, and sends them in replies of bounded size, with the progress. For
// the calling thread alone.
class JoinOutput {
 public:
  // `swapped` says that the request's first collection is the join's right side. The arguments must
  // outlive it.
  JoinOutput(const JoinRun& run, const JoinOptions& options, bool swapped, const JoinSink& sink,
             Clock::time_point start);

  JoinProgress& progress() { return reply_.progress; }

  // The pairs inside each set of equal vectors.
  absl::Status AddCopies();
  // Also sends a reply if none has gone for a while.
  absl::Status AddPairs(std::span<const ItemPair> pairs);
  // Once every pair has been united.
  absl::Status AddGroups();
  // Sends what it holds.
  absl::Status Send(bool last = false);

 private:
  // An id, after whether it is in the other collection alone.
  using SidedId = std::pair<bool, std::string_view>;

  SidedId IdOf(uint32_t item, Slot point) const;
  bool OnBothSides(uint32_t item) const {
    return item >= items_.shape().right_begin && item < items_.shape().left_end;
  }
  bool IsFolded(std::span<const Slot> points) const { return points.size() > max_listed_copies_; }
  absl::Status Add(const ItemPair& pair, Slot left, Slot right);
  absl::Status AddGroup(std::span<const uint32_t> members);

  const JoinRun& run_;
  const JoinItems& items_;
  const uint32_t max_listed_copies_;
  const bool swapped_;
  const JoinSink& sink_;
  const Clock::time_point start_;

  JoinReply reply_;
  size_t reply_bytes_ = 0;
  Clock::time_point sent_;
  absl::flat_hash_set<uint32_t> listed_;  // The folded items whose points have all been in a pair.
};

}  // namespace sixhop
