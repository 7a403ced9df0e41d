#include "server/call.h"

#include <google/protobuf/message.h>

#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/logging.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

// A network thread parses no more. The widest vector takes half of it.
constexpr size_t kMaxQuickRequestBytes = size_t{128} << 10;
constexpr size_t kMaxArenaBlockBytes = size_t{256} << 10;
// Of a call's time. An estimate leaves out the time for the network, so the wait may be twice this.
constexpr double kMaxExpectedWaitShare = 0.25;
// An estimate for fewer says little: one slow task is enough to spoil it.
constexpr size_t kMinLongQueueCalls = 8;
constexpr std::chrono::milliseconds kLoadPollInterval{25};

absl::Status Busy(Host& host, const char* cause) {
  host.busy_refusals.fetch_add(1, std::memory_order_relaxed);
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is busy and ", cause, "; try again, with fewer calls at a time"));
}

}  // namespace

Call::Call(const Route& route) : route_(route), host_(route.host) { ++host_.calls; }

Call::~Call() {
  if (admitted_) --host_.admitted_calls;
}

void Call::Await(const Route& route) {
  Call* call = new Call(route);
  call->exchange_.Await(route.host.server, route.registration, route.queue, &call->next_);
}

void Call::Release() {
  if (--open_steps_ > 0) return;
  // The count falls last, because the engine may end as soon as it is zero.
  Host& host = host_;
  delete this;
  --host.calls;
}

google::protobuf::ArenaOptions Call::ArenaOptions() {
  google::protobuf::ArenaOptions options;
  options.initial_block = first_block_.data();
  options.initial_block_size = first_block_.size();
  options.max_block_size = kMaxArenaBlockBytes;
  return options;
}

CallContext Call::Context() { return {host_.engine, cancellation_, permit_.grant(), notes_}; }

Call* Call::Handle(void* tag, bool ok) {
  const auto [call, step] = *static_cast<Tag*>(tag);
  switch (step) {
    case Step::kArrival:
      // Without a caller, the server is shutting down.
      ok ? call->OnArrival() : call->Release();
      break;
    case Step::kRequest:
      if (call->OnRequest(ok)) return call;
      break;
    case Step::kMessage:
      call->stream_->EndStep(ok);
      break;
    case Step::kClose:
      call->cancelled_ = call->exchange_.cancelled();
      call->Release();
      break;
    case Step::kFinish:
      call->Release();
      break;
  }
  return nullptr;
}

void Call::OnArrival() {
  const Route& route = route_;
  // Another thread may end this call as soon as its next step starts, and the count of calls must
  // not touch zero before its successor is made.
  Call* successor = new Call(route);
  absl::Status allowed = permit_.Check(exchange_.Header(kKeyHeader));
  if (allowed.ok() && method().quick) allowed = CheckQueue(route.backlog);
  if (allowed.ok()) {
    next_.step = Step::kRequest;
    exchange_.Receive(&next_);
  } else {
    received_ = Clock::now();
    Finish(allowed);
  }
  successor->exchange_.Await(route.host.server, route.registration, route.queue, &successor->next_);
}

bool Call::OnRequest(bool ok) {
  queued_ = received_ = Clock::now();
  const absl::Status status = [&] {
    if (!ok) return Cancelled();
    if (!exchange_.received()) return absl::InvalidArgumentError("the call has no request");
    if (host_.draining) return absl::UnavailableError("the server is shutting down");
    admitted_ = true;
    ++host_.admitted_calls;
    bytes_ = {exchange_.received_bytes(), exchange_.max_inflated_bytes()};
    return method().quick && bytes_.running <= kMaxQuickRequestBytes ? Parse() : absl::OkStatus();
  }();
  if (status.ok() && request_ != nullptr) return true;
  status.ok() ? HandOver() : Finish(status);
  return false;
}

void Call::AnswerQuickly() {
  const absl::Status status = Resolve();
  status.ok() ? Answer(Pace::kQuick) : Finish(status);
}

void Call::AnswerLate(bool others_wait) {
  const absl::Status status = CheckWait(others_wait);
  status.ok() ? AnswerQuickly() : Finish(status);
}

void Call::HandOver() {
  if (method().lane == Lane::kRead) {
    if (const absl::Status status = CheckQueue(lane().queue()); !status.ok()) return Finish(status);
  }
  // A quick call is over before news of its cancellation could help.
  ++open_steps_;
  exchange_.AwaitClose(&close_);
  QueueInLane();
}

void Call::RefuseAsBusy() { Finish(Busy(host_, "its queue is full")); }

void Call::Queue(WorkerPool& pool, std::function<void()> run) {
  notes_.collection.reset();  // So that a queue does not keep a dropped collection in memory.
  if (!pool.Submit(bytes_, std::move(run))) RefuseAsBusy();
}

void Call::QueueInLane() {
  Queue(lane(), [this] { Run(); });
}

absl::Status Call::Parse() {
  request_ = method().request_prototype.New(&arena_);
  return exchange_.Parse(method(), *request_);
}

absl::Status Call::Resolve() {
  if (!method().names) return absl::OkStatus();
  return Context().Resolve(method().names(*request_));
}

absl::Status Call::CheckCaller() const {
  if (exchange_.TimeLeft().count() <= 0) return DeadlinePassed();
  if (cancelled_) return Cancelled();
  const bool lasts = method().lane == Lane::kLong || method().lane == Lane::kStream;
  return lasts ? permit_.CheckAgain() : absl::OkStatus();
}

// A refusal costs least at once, while the call is still in the processor's cache.
absl::Status Call::CheckQueue(const WaitEstimate& queue) const {
  if (queue.length() >= kMinLongQueueCalls &&
      queue.wait() > exchange_.TimeLeft() * kMaxExpectedWaitShare) {
    return Busy(host_, "its queue is too long for the call's deadline");
  }
  return absl::OkStatus();
}

// In a queue that stays long, every read would start just before its deadline and end after it.
// Refusing those that have used half of their time keeps the work for answers that are still
// wanted.
absl::Status Call::CheckWait(bool others_wait) const {
  SIXHOP_RETURN_IF_ERROR(CheckCaller());
  if (others_wait && Clock::now() - queued_ > exchange_.TimeLeft()) {
    return Busy(host_, "the call has waited for half of its deadline");
  }
  return absl::OkStatus();
}

absl::Status Call::CheckRoom(const Message& request) const {
  if (!method().grows || !method().grows(request)) return absl::OkStatus();
  return host_.room.Check(exchange_.parsed_bytes());
}

absl::Status Call::CheckLaterRequest(const Message& request) {
  for (const std::string_view name : method().names ? method().names(request) : Names()) {
    if (!name.empty()) SIXHOP_RETURN_IF_ERROR(Context().CheckName(name));
  }
  return CheckRoom(request);
}

void Call::Run() {
  absl::Status status = CheckWait(method().lane == Lane::kRead && lane().queue().length() > 0);
  if (status.ok() && request_ == nullptr) status = Parse();
  if (status.ok()) status = Resolve();
  if (!status.ok()) return Finish(status);
  if (method().waits_for_load && notes_.collection && notes_.collection->loading()) {
    // Calls that kept their workers through a long load would leave none for the collections that
    // are ready.
    bytes_.waiting = exchange_.parsed_bytes();
    return Queue(host_.parked, [this, until = Clock::now() + kLoadPollInterval] {
      std::this_thread::sleep_until(until);
      queued_ = Clock::now();
      QueueInLane();
    });
  }
  status = CheckRoom(*request_);
  status.ok() ? Answer(Pace::kAny) : Finish(status);
}

void Call::Answer(Pace pace) {
  notes_.pace = pace;
  notes_.queued = Clock::now() - received_;
  const Method::Kind kind = method().kind;
  if (kind != Method::Kind::kUnary) {
    next_.step = Step::kMessage;
    stream_ = std::make_unique<CallStream>(CallStream::Setup{
        exchange_, &next_, method(), *request_, cancellation_, host_.options.limits.stall_timeout,
        [this](const Message& request) { return CheckLaterRequest(request); }});
  }
  Message* response = method().response_prototype.New(&arena_);
  const absl::Status status = method().handle(Context(), *request_, *response, stream_.get());
  if (pace == Pace::kQuick && absl::IsAborted(status)) {
    notes_.queued.reset();
    return HandOver();
  }
  Finish(status, status.ok() && kind != Method::Kind::kServerStream ? response : nullptr);
}

void Call::LogFailure(const absl::Status& status) const {
  // A peer tries another replica, and reports it if none answers.
  const bool our_fault = absl::IsDataLoss(status) || absl::IsInternal(status) ||
                         (absl::IsUnavailable(status) && admitted_ && !method().for_peers);
  const LogLevel level = our_fault ? LogLevel::kError : LogLevel::kDebug;
  std::vector<LogField> fields;
  if (!IsLogged(level) || (our_fault && !host_.error_lines.Admit(fields))) return;
  Log(level, route_.endpoint.path + ": " + StatusText(status), fields);
}

void Call::Finish(const absl::Status& status, const Message* response) {
  Endpoint& endpoint = route_.endpoint;
  const Clock::duration elapsed = Clock::now() - received_;
  endpoint.counters.Record(status.code(), elapsed);
  if (method().lane == Lane::kRead && host_.slow_log.IsSlow(elapsed)) {
    host_.slow_log.Write(endpoint.path, status, elapsed, notes_);
  }
  if (!status.ok()) LogFailure(status);
  // The last handle on a dropped collection frees it, which is better done here, on a worker.
  notes_.collection.reset();
  next_.step = Step::kFinish;
  exchange_.Finish(status, response, notes_.token, &next_);
}

}  // namespace sixhop::server
