#include "server/poller.h"

#include <grpc/grpc.h>

#include "server/call.h"

namespace sixhop::server {
namespace {

constexpr std::chrono::milliseconds kAnsweringTurn{2};
// So that a flood of requests still leaves time to answer some.
constexpr std::chrono::milliseconds kMaxGatheringTurn{8};
// A poll reads one socket, and finds no event if that held only a ping or a cancellation.
constexpr int kMaxEmptyPolls = 3;

}  // namespace

// Most steps end before the function that starts them returns. Taking their events from gRPC's
// cache for this thread spares the queue's lock, and the waking of another thread.
template <class OnQuick>
void Poller::Follow(void* tag, bool ok, const OnQuick& on_quick) {
  int succeeded = ok ? 1 : 0;
  do {
    grpc_completion_queue_thread_local_cache_init(queue_);
    if (Call* quick = Call::Handle(tag, succeeded != 0)) on_quick(quick);
  } while (grpc_completion_queue_thread_local_cache_flush(queue_, &tag, &succeeded) != 0);
}

void Poller::Run() {
  Clock::duration answering{};
  while (true) {
    const grpc_event event =
        grpc_completion_queue_next(queue_, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
    if (event.type != GRPC_OP_COMPLETE) return;
    Follow(event.tag, event.success != 0, [&](Call* call) {
      if (answering >= kAnsweringTurn || backlog() > 0) return Defer(call);
      const Clock::time_point start = Clock::now();
      call->Answer();
      answering += Clock::now() - start;
    });
    while (answering >= kAnsweringTurn || backlog() > 0) {
      answering = {};
      Gather();
      AnswerBacklog();
    }
  }
}

void Poller::Gather() {
  const Clock::time_point end = Clock::now() + kMaxGatheringTurn;
  for (int empty_polls = 0; empty_polls < kMaxEmptyPolls && Clock::now() < end;) {
    const grpc_event event =
        grpc_completion_queue_next(queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), nullptr);
    if (event.type == GRPC_OP_COMPLETE) {
      empty_polls = 0;
      Follow(event.tag, event.success != 0, [this](Call* call) { Defer(call); });
    } else if (backlog() > 0) {
      ++empty_polls;
    } else {
      return;
    }
  }
}

void Poller::Defer(Call* call) {
  std::unique_lock lock(mutex_);
  if (backlog_.size() < max_backlog_calls_) {
    backlog_.push_back(call);
    backlog_size_.store(backlog_.size(), std::memory_order_relaxed);
    return;
  }
  lock.unlock();
  call->RefuseAsBusy();
}

// The events of these replies go to the queue, and so wake an idle thread, which then helps.
void Poller::AnswerBacklog() {
  const Clock::time_point end = Clock::now() + kAnsweringTurn;
  while (backlog() > 0 && Clock::now() < end) {
    std::unique_lock lock(mutex_);
    if (backlog_.empty()) return;
    Call* call = backlog_.front();
    backlog_.pop_front();
    backlog_size_.store(backlog_.size(), std::memory_order_relaxed);
    lock.unlock();
    call->AnswerLate(backlog() > 0);
  }
}

}  // namespace sixhop::server
