#include "server/poller.h"

#include <grpc/grpc.h>

#include <utility>

#include "server/call.h"

namespace sixhop::server {
namespace {

constexpr std::chrono::milliseconds kAnsweringTurn{2};
// So that a flood of requests still leaves time to answer some.
constexpr std::chrono::milliseconds kMaxGatheringTurn{8};
// A poll reads one socket, and finds no event if that held only a ping or a cancellation.
constexpr int kMaxEmptyPolls = 3;

auto Handling(const grpc_event& event) {
  return [&event] { return Call::Handle(event.tag, event.success != 0); };
}

}  // namespace

// Most steps end before the function that starts them returns. Taking their events from gRPC's
// cache for this thread spares the queue's lock, and the waking of another thread.
template <class Begin, class OnQuick>
void Poller::Follow(const Begin& begin, const OnQuick& on_quick) {
  grpc_completion_queue_thread_local_cache_init(queue_);
  Call* quick = begin();
  void* tag = nullptr;
  for (int ok = 0;; quick = Call::Handle(tag, ok != 0)) {
    if (quick != nullptr) on_quick(quick);
    if (grpc_completion_queue_thread_local_cache_flush(queue_, &tag, &ok) == 0) return;
    grpc_completion_queue_thread_local_cache_init(queue_);
  }
}

void Poller::Run() {
  Clock::duration answering{};
  while (true) {
    const grpc_event event =
        grpc_completion_queue_next(queue_, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
    if (event.type != GRPC_OP_COMPLETE) return;
    Follow(Handling(event), [&](Call* call) {
      if (answering >= kAnsweringTurn || HasBacklog()) return Defer(call);
      const Clock::time_point start = Clock::now();
      call->AnswerQuickly();
      answering += Clock::now() - start;
    });
    while (answering >= kAnsweringTurn || HasBacklog()) {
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
      Follow(Handling(event), [this](Call* call) { Defer(call); });
    } else if (HasBacklog()) {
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
    estimate_.SetLength(backlog_.size());
    return;
  }
  lock.unlock();
  call->RefuseAsBusy();
}

void Poller::AnswerBacklog() {
  bool first = true;
  Clock::time_point now = Clock::now();
  for (const Clock::time_point end = now + kAnsweringTurn; HasBacklog() && now < end;) {
    std::unique_lock lock(mutex_);
    if (backlog_.empty()) return;
    Call* call = backlog_.front();
    backlog_.pop_front();
    estimate_.SetLength(backlog_.size());
    lock.unlock();
    const auto answer = [&]() -> Call* {
      call->AnswerLate(HasBacklog());
      return nullptr;
    };
    if (std::exchange(first, false)) {
      answer();  // Its event goes to the queue, and so wakes an idle thread, which then helps.
    } else {
      Follow(answer, [this](Call* next) { Defer(next); });
    }
    const Clock::time_point start = std::exchange(now, Clock::now());
    estimate_.RecordTask((now - start) / threads_);
  }
}

}  // namespace sixhop::server
