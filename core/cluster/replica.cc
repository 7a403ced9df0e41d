#include "core/cluster/replica.h"

#include "core/cluster/replay.h"
#include "core/engine/shard.h"

namespace sixhop::cluster {

Replica::Replica(const NodeContext& node, ShardKey key, const CollectionEntry& entry)
    : node_(node),
      key_(key),
      name_(ShardName(entry.config.name, key.shard)),
      local_name_(LocalName(key, entry.config.name)),
      follower_(node.log, PartitionOf(key)),
      copier_(node, key),
      config_(entry.config),
      placement_(entry.shards[key.shard]) {
  config_.name = local_name_;
  thread_.Start([this] { return Step(); },
                [this] {
                  if (!discarded_) return;
                  const absl::Status status = node_.engine.Drop(local_name_);
                  if (!status.ok() && !absl::IsNotFound(status)) {
                    node_.on_problem(Annotate(status, name_));
                  }
                });
}

void Replica::Update(const CollectionEntry& entry) {
  const CollectionOptions& options = entry.config.options;
  {
    const std::lock_guard lock(mutex_);
    config_.options = options;
    placement_ = entry.shards[key_.shard];
    if (!collection_ || collection_->shard().memory().view()->options == options) return;
  }
  const OptionsUpdate update = {
      options.m,   options.ef_construction, options.graph_threshold, options.target_recall,
      options.lsh, options.memory};
  const absl::Status status = node_.engine.Update(local_name_, update).status();
  if (!std::exchange(options_refused_, !status.ok()) && !status.ok()) {
    node_.on_problem(Annotate(status, name_ + " keeps its old options"));
  }
}

void Replica::Discard() {
  discarded_ = true;
  thread_.RequestStop();
  const std::lock_guard lock(mutex_);
  progressed_.notify_all();
}

std::chrono::milliseconds Replica::Step() {
  const absl::Status status = Follow();
  const std::chrono::milliseconds pause = setbacks_.Note(status);
  // A step without an error may only have waited for a log that it cannot reach.
  const bool recovered = status.ok() && follower_.confirmed();
  if (!thread_.stopping().Check().ok() || !(recovered || setbacks_.lasting())) return pause;
  {
    const std::lock_guard lock(mutex_);
    // By code, because a message may hold a figure that keeps changing.
    const bool is_known = std::exchange(problem_, status).code() == status.code();
    if (is_known) return pause;
    progressed_.notify_all();
  }
  if (!status.ok()) node_.on_problem(Annotate(status, name_ + " is stalled"));
  return pause;
}

absl::Status Replica::Follow() {
  if (!settled_) SIXHOP_RETURN_IF_ERROR(Open());
  if (const std::lock_guard lock(mutex_); placement_.rewound) return Rewound();
  const absl::StatusOr<std::span<const LogRecord>> records = follower_.Next(receipts_.mark());
  if (absl::IsOutOfRange(records.status()) && FindSource()) return StartOver();
  SIXHOP_RETURN_IF_ERROR(records.status());
  for (std::span<const LogRecord> rest = *records; !rest.empty();) {
    settled_ = false;
    absl::StatusOr<std::vector<Receipt>> applied =
        Replay(*collection_, receipts_, rest, node_.check_room(), thread_.stopping());
    // The deletes that would make room lie behind the record that does not fit.
    if (absl::IsResourceExhausted(applied.status()) && IsSmallerElsewhere()) return StartOver();
    SIXHOP_RETURN_IF_ERROR(applied.status());
    rest = rest.subspan(applied->size());
    SIXHOP_RETURN_IF_ERROR(Publish(*collection_, [&] {
      for (Receipt& receipt : *applied) receipts_.Add(std::move(receipt));
    }));
  }
  return absl::OkStatus();
}

absl::Status Replica::Open() {
  absl::StatusOr<Collection> found = node_.engine.Find(local_name_);
  if (!found.ok()) found = Fetch();
  SIXHOP_RETURN_IF_ERROR(found.status());
  SIXHOP_ASSIGN_OR_RETURN(Receipts receipts, Settle(*found, thread_.stopping()));
  return Publish(*found, [&] {
    if (!collection_) problem_ = absl::OkStatus();
    collection_ = *found;
    receipts_ = std::move(receipts);
  });
}

absl::Status Replica::Publish(const Collection& collection, const std::function<void()>& change) {
  SIXHOP_ASSIGN_OR_RETURN(const ShardState state, StoredRows(collection)->ReadState());
  const std::lock_guard lock(mutex_);
  change();
  state_ = state;
  settled_ = true;
  progressed_.notify_all();
  return absl::OkStatus();
}

std::optional<std::string> Replica::FindSource() const {
  std::unique_lock lock(mutex_);
  const Placement placement = placement_;
  lock.unlock();
  // The first record is a checkpoint, so a replica that has only that is empty.
  return copier_.FindSource(placement, std::max<uint64_t>(receipts_.mark().position, 1));
}

bool Replica::IsSmallerElsewhere() const {
  const std::optional<std::string> source = FindSource();
  return source && node_.peers.Report(*source)->Of(key_).point_count < state_.row_count;
}

absl::StatusOr<Collection> Replica::Fetch() {
  if (const std::optional<std::string> source = FindSource()) {
    SIXHOP_RETURN_IF_ERROR(copier_.CheckDue());
    {
      const std::lock_guard lock(mutex_);
      problem_ = absl::OkStatus();
    }
    SIXHOP_RETURN_IF_ERROR(copier_.Copy(*source, local_name_, thread_.stopping()));
    return node_.engine.Find(local_name_);
  }

  const LogPartition partition = PartitionOf(key_);
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t start, node_.log.Start(partition));
  if (start > 0) {
    return absl::UnavailableError(
        "this node has no copy, the log is trimmed, and no node that has a copy is up");
  }
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t end, node_.log.End(partition, kEndsTimeout));
  std::unique_lock lock(mutex_);
  // Every log has had a record, so an empty one is not the first.
  if (placement_.rewound) return Rewound();
  if (end == 0) return Shortened();
  least_position_ = end;
  const CollectionConfig config = config_;
  lock.unlock();
  SIXHOP_RETURN_IF_ERROR(node_.engine.Create(config).status());
  return node_.engine.Find(local_name_);
}

absl::Status Replica::StartOver() {
  {
    const std::lock_guard lock(mutex_);
    collection_.reset();
    receipts_ = {};
    state_ = {};
  }
  settled_ = false;
  return node_.engine.Drop(local_name_);
}

absl::StatusOr<Collection> Replica::Await(Freshness freshness, Clock::time_point until,
                                          bool waits_for_load, const absl::Status& log) const {
  std::unique_lock lock(mutex_);
  const auto has = [&](uint64_t position) {
    return collection_ && receipts_.mark().position >= std::max({position, least_position_, 1UL});
  };
  // One that is being read from disk needs no log.
  const auto trouble = [&] { return problem_.ok() && collection_ ? log : problem_; };
  progressed_.wait_until(lock, until, [&] {
    return has(std::max(freshness.needed, freshness.wanted)) || !trouble().ok() || discarded_ ||
           (!collection_ && !waits_for_load);
  });
  if (discarded_) return absl::UnavailableError("the replica has left the node");
  absl::Status cause = trouble();
  if (has(freshness.needed) && (has(freshness.wanted) || !cause.ok())) return *collection_;
  if (cause.ok()) return absl::AbortedError("the replica is loading or catching up");
  if (absl::IsDataLoss(cause)) return cause;
  return absl::UnavailableError("the replica is stalled: " + std::string(cause.message()));
}

absl::StatusOr<Receipt> Replica::ReceiptOf(uint64_t offset) const {
  std::unique_lock lock(mutex_);
  if (const Receipt* recent = receipts_.FindRecent(offset)) return *recent;
  if (!collection_) return absl::UnavailableError("the replica is being copied again");
  const Collection collection = *collection_;
  lock.unlock();
  return ReadReceipt(*StoredRows(collection), offset);
}

ReplicaReport Replica::Report() const {
  const std::lock_guard lock(mutex_);
  const uint64_t position = receipts_.mark().position;
  ReplicaState state = ReplicaState::kFollowing;
  if (!collection_ || position < std::max(least_position_, 1UL)) state = ReplicaState::kLoading;
  if (!problem_.ok()) state = ReplicaState::kStalled;
  return {state, position, state_.row_count, state_.digest, std::string(problem_.message())};
}

uint64_t Replica::memory_bytes() const {
  const std::lock_guard lock(mutex_);
  if (!collection_) return 0;
  const std::shared_ptr<const View> view = collection_->shard().memory().view();
  return view->memory_bytes + view->index_bytes();
}

absl::Status Replica::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

}  // namespace sixhop::cluster
