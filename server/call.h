#pragma once

#include <google/protobuf/arena.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>

#include "server/call_stream.h"
#include "server/exchange.h"
#include "server/host.h"
#include "server/permit.h"

namespace sixhop::server {

// One call, from waiting for a caller until gRPC has sent the status and closed it. Then it deletes
// itself. One thread at a time moves it on.
//
// The order of the checks bounds what a caller can cost. The key is checked on the headers, before
// gRPC is asked for the request. The request waits in its lane as bytes, and is parsed by the
// worker that handles it. Only a small request of a quick method is parsed at once.
class Call {
 public:
  static void Await(const Route& route);

  // Takes a tag from the completion queue. If that leaves a call that a network thread should
  // answer, returns it, for exactly one of the three methods below.
  static Call* Handle(void* tag, bool ok);
  void AnswerQuickly();
  // After a wait in a queue. `others_wait` says whether more calls are behind it.
  void AnswerLate(bool others_wait);
  void RefuseAsBusy();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Step { kArrival, kRequest, kMessage, kClose, kFinish };
  struct Tag {
    Call* call;
    Step step;
  };

  // Holds the messages of a usual search.
  static constexpr size_t kFirstArenaBlockBytes = 4'096;

  explicit Call(const Route& route);
  ~Call();

  const Method& method() const { return route_.endpoint.method; }
  WorkerPool& lane() const { return host_.pools[static_cast<size_t>(method().lane)]; }
  CallContext Context();
  google::protobuf::ArenaOptions ArenaOptions();

  void OnArrival();
  bool OnRequest(bool ok);  // Whether a network thread should try it.
  void Release();

  absl::Status CheckCaller() const;
  absl::Status CheckQueue(const WaitEstimate& queue) const;
  absl::Status CheckWait(bool others_wait) const;
  absl::Status CheckRoom(const Message& request) const;
  absl::Status CheckLaterRequest(const Message& request);
  absl::Status Parse();
  absl::Status Resolve();

  void HandOver();
  void Queue(WorkerPool& pool, std::function<void()> run);
  void QueueInLane();
  void Run();
  void Answer(Pace pace);
  void LogFailure(const absl::Status& status) const;
  void Finish(const absl::Status& status, const Message* response = nullptr);

  const Route& route_;
  Host& host_;
  Exchange exchange_;
  Tag next_{this, Step::kArrival};
  Tag close_{this, Step::kClose};
  std::atomic<int> open_steps_ = 1;  // The finish, and the close if it is awaited apart.
  std::atomic<bool> cancelled_ = false;
  const Cancellation cancellation_{[this] { return CheckCaller(); }};

  Permit permit_{method(), host_.options};
  bool admitted_ = false;
  TaskBytes bytes_;
  Clock::time_point received_;
  Clock::time_point queued_;
  CallNotes notes_ = {.exchange = &exchange_};
  std::unique_ptr<CallStream> stream_;  // Null in a unary call.

  alignas(std::max_align_t) std::array<char, kFirstArenaBlockBytes> first_block_;
  google::protobuf::Arena arena_{ArenaOptions()};
  Message* request_ = nullptr;  // Set once parsed.
};

}  // namespace sixhop::server
