#include "server/call.h"

#include <google/protobuf/message.h>

#include <algorithm>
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

absl::Status Cancelled() { return absl::CancelledError("the call was cancelled"); }

absl::Status Busy(Host& host, const char* cause) {
  host.CountRefusal(Refusal::kBusy);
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

CallContext Call::Context() {
  static const Grant everything;
  return {host_.engine, cancellation_, grant_ ? *grant_ : everything, host_.facts, notes_};
}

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
    case Step::kMessage: {
      const std::lock_guard lock(call->mutex_);
      call->message_ok_ = ok;
      call->message_ended_.notify_one();
      break;
    }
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
  absl::Status allowed = CheckKey();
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

absl::Status Call::CheckKey() {
  if (method().for_peers) {
    if (host_.peer_keys->Authenticate(exchange_.Header(kKeyHeader)).ok()) return absl::OkStatus();
    return absl::UnauthenticatedError("only the nodes of this cluster may make this call");
  }
  if (host_.keys == nullptr) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(grant_, host_.keys->Authenticate(exchange_.Header(kKeyHeader)));
  if (grant_->access < method().access) {
    return absl::PermissionDeniedError(
        absl::StrCat(method().name, " needs a key with ", AccessName(method().access),
                     " access, and this one is ", AccessName(grant_->access)));
  }
  if (method().whole_server && grant_->limited()) {
    return absl::PermissionDeniedError(method().name +
                                       " needs a key that is not limited to some collections");
  }
  return absl::OkStatus();
}

// A stream can be kept open for hours, so taking a key away has to end it.
absl::Status Call::CheckKeyAgain() const {
  if (host_.keys == nullptr) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(const auto now, host_.keys->Authenticate(exchange_.Header(kKeyHeader)));
  const auto covered = [&](const std::string& pattern) { return now->Covers(pattern); };
  const bool as_wide =
      grant_->limited() ? std::ranges::all_of(grant_->collections, covered) : !now->limited();
  if (as_wide && now->access >= method().access) return absl::OkStatus();
  return absl::PermissionDeniedError("the API key was narrowed during the call; call again");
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
  if (exchange_.TimeLeft().count() <= 0) {
    return absl::DeadlineExceededError("the call's deadline has passed");
  }
  if (cancelled_) return Cancelled();
  const bool lasts = method().lane == Lane::kLong || method().lane == Lane::kStream;
  return lasts ? CheckKeyAgain() : absl::OkStatus();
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
  const size_t bytes = request.ByteSizeLong();
  const absl::Status memory = host_.room.CheckMemory(bytes);
  absl::Status status = memory.ok() ? host_.room.CheckDisk(bytes) : memory;
  if (!status.ok()) host_.CountRefusal(memory.ok() ? Refusal::kDisk : Refusal::kMemory);
  return status;
}

void Call::Run() {
  absl::Status status = CheckWait(method().lane == Lane::kRead && lane().queue().length() > 0);
  if (status.ok() && request_ == nullptr) status = Parse();
  if (status.ok()) status = Resolve();
  if (!status.ok()) return Finish(status);
  if (method().waits_for_load && notes_.collection && notes_.collection->loading()) {
    // Calls that kept their workers through a long load would leave none for the collections that
    // are ready.
    bytes_.waiting = request_->ByteSizeLong();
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
  Message* response = method().response_prototype.New(&arena_);
  const absl::Status status = method().handle(Context(), *request_, *response,
                                              kind == Method::Kind::kUnary ? nullptr : this);
  if (pace == Pace::kQuick && absl::IsAborted(status)) {
    notes_.queued.reset();
    return HandOver();
  }
  Finish(status, status.ok() && kind != Method::Kind::kServerStream ? response : nullptr);
}

void Call::Finish(const absl::Status& status, const Message* response) {
  Endpoint& endpoint = route_.endpoint;
  const Clock::duration elapsed = Clock::now() - received_;
  endpoint.counters.Record(status.code(), elapsed);
  if (method().lane == Lane::kRead && host_.slow_log.IsSlow(elapsed)) {
    host_.slow_log.Write(endpoint.path, status, elapsed, notes_);
  }
  if (!status.ok()) {
    const bool our_fault = absl::IsDataLoss(status) || absl::IsInternal(status) ||
                           (absl::IsUnavailable(status) && admitted_);
    const LogLevel level = our_fault ? LogLevel::kError : LogLevel::kDebug;
    if (IsLogged(level)) Log(level, endpoint.path + ": " + StatusText(status));
  }
  // The last handle on a dropped collection frees it, which is better done here, on a worker.
  notes_.collection.reset();
  next_.step = Step::kFinish;
  exchange_.Finish(status, response, notes_.token, &next_);
}

absl::Status Call::AwaitMessage() {
  std::unique_lock lock(mutex_);
  const auto ended = [this] { return message_ok_.has_value(); };
  const auto patience =
      std::min<std::chrono::duration<double>>(host_.stall_timeout, exchange_.TimeLeft());
  absl::Status status;
  if (!message_ended_.wait_for(lock, patience, ended)) {
    status = absl::DeadlineExceededError(
        patience < host_.stall_timeout
            ? "the call's deadline has passed"
            : absl::StrCat("the stream has not moved for ", host_.stall_timeout.count(), " ms"));
    lock.unlock();
    exchange_.Cancel(status);
    lock.lock();
    message_ended_.wait(lock, ended);
  }
  if (!*std::exchange(message_ok_, std::nullopt)) status.Update(Cancelled());
  status.Update(CheckCaller());
  return status;
}

absl::Status Call::Write(const Message& response) {
  SIXHOP_RETURN_IF_ERROR(CheckCaller());
  next_.step = Step::kMessage;
  exchange_.Send(&response, &next_);
  return AwaitMessage();
}

absl::StatusOr<bool> Call::Read(Message& request) {
  if (!std::exchange(read_first_, true)) {
    request.CopyFrom(*request_);
    return true;
  }
  next_.step = Step::kMessage;
  exchange_.Receive(&next_);
  SIXHOP_RETURN_IF_ERROR(AwaitMessage());
  if (!exchange_.received()) {
    // A cancellation looks like the end, and news of it may come later. Sending tells them apart.
    exchange_.Send(nullptr, &next_);
    SIXHOP_RETURN_IF_ERROR(AwaitMessage());
    return false;
  }
  SIXHOP_RETURN_IF_ERROR(exchange_.Parse(method(), request));
  for (const std::string_view name : method().names ? method().names(request) : Names()) {
    if (!name.empty()) SIXHOP_RETURN_IF_ERROR(Context().CheckName(name));
  }
  SIXHOP_RETURN_IF_ERROR(CheckRoom(request));
  return true;
}

}  // namespace sixhop::server
