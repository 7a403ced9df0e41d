// Overlaps writes, and keeps the order of those that share an id.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "client/cpp/types.h"

namespace sixhop::client {

// The first points that fit in a request of `bytes`, and at least one.
std::span<const PointView> FirstRequest(std::span<const PointView> points, size_t bytes);

// A server may apply concurrent requests in any order. So a write starts only once the earlier
// writes that hold one of its ids have ended, and of a repeated id the last still wins.
// Used from one thread. The destructor waits for the writes under way.
class Pipeline {
 public:
  explicit Pipeline(size_t max_in_flight) : max_in_flight_(max_in_flight) {}

  // Waits for room, then runs `write`, which stores `points`, on another thread. Once an earlier
  // write is known to have failed, it starts nothing and returns Drain().
  absl::Status Start(std::span<const PointView> points, std::function<absl::Status()> write);

  // Waits for every write, and returns the failure of the earliest that failed.
  absl::Status Drain();

 private:
  struct Write {
    std::vector<size_t> id_hashes;  // Sorted. A collision costs only a needless wait.
    std::future<absl::Status> outcome;
  };

  void AwaitOldest();

  size_t max_in_flight_;
  std::deque<Write> in_flight_;
  absl::Status status_;
};

}  // namespace sixhop::client
