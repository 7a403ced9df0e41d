#include "core/engine/shard.h"

#include <algorithm>
#include <shared_mutex>

namespace sixhop {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kCancellationPollInterval{20};
// Past the limit of pending vectors, a write waits up to this long for each vector that it brings,
// which is longer than linking one takes.
constexpr milliseconds kMaxDelayPerVector{1};
constexpr size_t kMaxRequestedFields = 256;

size_t UpsertCount(std::span<const Operation> operations) {
  size_t count = 0;
  for (const Operation& operation : operations) {
    if (const auto* upsert = std::get_if<Upsert>(&operation)) count += upsert->points.size();
  }
  return count;
}

void AddFields(std::vector<std::string> fields, Upkeep::Requests& requests) {
  for (std::string& field : fields) {
    if (requests.fields.size() < kMaxRequestedFields &&
        !std::ranges::contains(requests.fields, field)) {
      requests.fields.push_back(std::move(field));
    }
  }
}

}  // namespace

template <class Edit>
void Shard::Wake(Edit edit) {
  const std::lock_guard lock(mutex_);
  edit(requests_);
  woken_ = true;
  caught_up_ = false;
  if (!running_ && load_error_.ok()) Schedule(Clock::now());
}

template <class Done>
absl::Status Shard::Wait(std::unique_lock<std::mutex>& lock, const Cancellation& cancellation,
                         Done done) {
  while (!done()) {
    SIXHOP_RETURN_IF_ERROR(load_error_);
    SIXHOP_RETURN_IF_ERROR(memory_.CheckOpen());
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    stepped_.wait_for(lock, kCancellationPollInterval);
  }
  return absl::OkStatus();
}

Shard::Shard(EngineResources& resources, CollectionRecord record)
    : record_(std::move(record)),
      memory_(resources.store, record_.shard, record_.config),
      selecting_(memory_,
                 [this](std::vector<std::string> fields) {
                   Wake([&](auto& requests) { AddFields(std::move(fields), requests); });
                 }),
      writer_(resources.store, resources.threads, record_, memory_, selecting_,
              [this] { Wake([](auto&) {}); }),
      monitor_([this] { Wake([](auto&) {}); },
               [this](Clock::time_point time) {
                 const std::lock_guard lock(mutex_);
                 Schedule(time);
               }),
      context_{
          resources.store,
          resources.threads,
          resources.spare_memory,
          resources.options,
          record_,
          memory_,
          Cancellation([this] { return stopping_ ? absl::CancelledError() : absl::OkStatus(); })},
      upkeep_(context_),
      calibrator_(context_, selecting_, monitor_, resources.audit_budget) {}

void Shard::Start(bool is_new) {
  ready_ = is_new;
  if (!is_new) Wake([](auto&) {});
}

void Shard::Schedule(Clock::time_point time) {
  // An earlier step will ask for this time again, if it still needs it.
  if (!scheduled_.empty() && *scheduled_.begin() <= time) return;
  scheduled_.insert(time);
  context_.threads.Submit(
      [weak = weak_from_this(), time] {
        if (const std::shared_ptr<Shard> shard = weak.lock()) shard->RunStep(time);
      },
      time);
}

void Shard::RunStep(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  scheduled_.erase(time);
  if (running_ || stopping_ || waiting_for_turn_ > 0) return;
  running_ = true;
  woken_ = false;
  Upkeep::Outcome outcome;
  if (ready_) {
    Upkeep::Requests requests = std::exchange(requests_, {});
    lock.unlock();
    outcome = upkeep_.Step(std::move(requests));
    const bool calibrated = calibrator_.Step(/*settled=*/outcome.caught_up);
    outcome.caught_up = outcome.caught_up && calibrated;
    lock.lock();
  } else {
    lock.unlock();
    absl::StatusOr<std::vector<std::string>> fields = upkeep_.Load();
    context_.Report(fields.status());
    if (fields.ok()) calibrator_.Load();
    lock.lock();
    if (fields.ok()) {
      AddFields(*std::move(fields), requests_);
      ready_ = woken_ = true;
    } else if (!stopping_) {
      load_error_ = Annotate(fields.status(), "collection " + Quote(record_.config.name));
    }
  }
  running_ = false;
  caught_up_ = outcome.caught_up && !woken_;
  if (ready_ && (woken_ || outcome.next)) Schedule(woken_ ? Clock::now() : *outcome.next);
  // Asked under the mutex, because a step that a search scheduled meanwhile may have been passed
  // over.
  if (const auto next = calibrator_.NextStep()) Schedule(*next);
  stepped_.notify_all();
}

absl::Status Shard::BetweenSteps(const Cancellation& cancellation,
                                 const std::function<absl::Status()>& work) {
  std::unique_lock lock(mutex_);
  ++waiting_for_turn_;
  // A shard that is stopping is about to be closed, which ends the wait.
  absl::Status status = Wait(lock, cancellation, [&] { return !running_ && !stopping_; });
  --waiting_for_turn_;
  if (status.ok()) {
    running_ = true;
    lock.unlock();
    status = work();
    lock.lock();
    running_ = false;
    stepped_.notify_all();
  }
  // A step may have been passed over meanwhile.
  Schedule(Clock::now());
  return status;
}

void Shard::Stop() {
  stopping_ = true;
  std::unique_lock lock(mutex_);
  stepped_.wait(lock, [&] { return !running_; });
}

absl::Status Shard::SaveGraph() {
  if (!ready_) return absl::OkStatus();
  SIXHOP_RETURN_IF_ERROR(upkeep_.SaveGraph());
  return calibrator_.Save();
}

void Shard::Close() {
  Stop();
  const std::lock_guard lock(memory_.write_mutex);
  memory_.Close();
  memory_.AbortCommit();
}

absl::Status Shard::WaitReady(const Cancellation& cancellation) {
  if (ready_) return absl::OkStatus();
  std::unique_lock lock(mutex_);
  return Wait(lock, cancellation, [&] { return ready_.load(); });
}

absl::Status Shard::WaitIndexed(const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(memory_.CheckOpen());
  std::unique_lock lock(mutex_);
  return Wait(lock, cancellation, [&] { return caught_up_; });
}

absl::Status Shard::Throttle(size_t vectors, const Cancellation& cancellation) {
  const auto has_room = [&] {
    const std::shared_ptr<const View> view = memory_.view();
    return !view->wants_graph() ||
           view->pending.size() <= view->PendingLimit(context_.engine_options.max_pending_vectors);
  };
  if (has_room()) return absl::OkStatus();
  const Clock::time_point limit = Clock::now() + vectors * kMaxDelayPerVector;
  std::unique_lock lock(mutex_);
  return Wait(lock, cancellation, [&] { return Clock::now() >= limit || has_room(); });
}

absl::StatusOr<std::vector<uint64_t>> Shard::Write(std::span<const Operation> operations,
                                                   const Cancellation& cancellation) {
  SIXHOP_ASSIGN_OR_RETURN(auto filters,
                          CheckWrite(operations, record_.config.dimension, record_.config.metric));
  SIXHOP_RETURN_IF_ERROR(Throttle(UpsertCount(operations), cancellation));
  return writer_.Write({operations, std::move(filters), cancellation});
}

absl::Status Shard::Replay(std::span<const std::span<const Operation>> writes,
                           const MakeReceipts& make_receipts, const Cancellation& cancellation) {
  size_t vectors = 0;
  for (const std::span<const Operation> operations : writes) vectors += UpsertCount(operations);
  SIXHOP_RETURN_IF_ERROR(Throttle(vectors, cancellation));
  return writer_.Replay(writes, make_receipts, cancellation);
}

void Shard::SetOptions(const CollectionOptions& options) {
  memory_.PublishOptions(options);
  Wake([](auto&) {});
}

void Shard::RequestRebuild() {
  Wake([](auto& requests) { requests.rebuild = true; });
}

CollectionInfo Shard::Describe() {
  CollectionInfo info = {.config = record_.config};
  {
    const std::lock_guard lock(mutex_);
    info.error = load_error_;
    info.indexed = caught_up_;
    if (ready_) info.state = CollectionState::kReady;
    if (!load_error_.ok()) info.state = CollectionState::kFailed;
  }
  const std::shared_lock lock(memory_.index_mutex);
  const std::shared_ptr<const View> view = memory_.view();
  const FieldIndexes& fields = memory_.contents().fields;
  info.config.options = view->options;
  info.point_count = view->point_count;
  info.vector_count = view->vector_count;
  info.pending_count = view->wants_graph() ? view->pending.size() : 0;
  info.memory_bytes = view->memory_bytes + view->index_bytes() + fields.memory_bytes();
  info.link_distance_count = upkeep_.distance_count();
  info.indexed_fields = fields.fields();
  info.searches = monitor_.counters.Read();
  return info;
}

}  // namespace sixhop
