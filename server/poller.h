#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>

#include "server/wait_estimate.h"

struct grpc_completion_queue;

namespace sixhop::server {

class Call;

// The work of the network threads that share one completion queue. Thread-safe.
//
// They answer quick calls themselves. When they cannot keep up, requests would pile up unseen in
// the sockets, and all be answered too late. So after every turn of answering, a thread reads all
// that has come into a backlog, which has a bound and shows how long each call has waited.
class Poller {
 public:
  Poller(grpc_completion_queue* queue, size_t threads, size_t max_backlog_calls)
      : queue_(queue), threads_(static_cast<int>(threads)), max_backlog_calls_(max_backlog_calls) {}

  // Returns once the queue is shut down and empty.
  void Run();

  const WaitEstimate& backlog() const { return estimate_; }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Begin, class OnQuick>
  void Follow(const Begin& begin, const OnQuick& on_quick);
  bool HasBacklog() const { return estimate_.length() > 0; }
  void Gather();
  void Defer(Call* call);
  void AnswerBacklog();

  grpc_completion_queue* const queue_;
  const int threads_;
  const size_t max_backlog_calls_;
  WaitEstimate estimate_;

  std::mutex mutex_;  // Guards backlog_.
  std::deque<Call*> backlog_;
};

}  // namespace sixhop::server
