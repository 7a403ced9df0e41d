#include "core/cluster/control.h"

#include "absl/strings/match.h"

namespace sixhop::cluster {
namespace {

constexpr const char* kTopic = "control";
constexpr std::chrono::milliseconds kCancellationPollInterval{20};
// For the log to be read up to an end that is known, counted from the last progress.
constexpr std::chrono::seconds kMaxStandstill{10};
constexpr size_t kKeyNumbers = 4;
constexpr const char* kMayYetChange = "the change may or may not be made";

absl::Status InControl(const absl::Status& status) {
  // A caller would take NOT_FOUND to be about its collection.
  if (absl::IsNotFound(status)) {
    return absl::UnavailableError("Kafka does not have the cluster's control topic");
  }
  return absl::IsUnavailable(status) ? status : Annotate(status, "the cluster's control topic");
}

}  // namespace

bool MayYetChange(const absl::Status& status) {
  return absl::StartsWith(status.message(), kMayYetChange);
}

absl::StatusOr<std::unique_ptr<Control>> Control::Open(Engine& engine, Log& log,
                                                       std::string cluster, std::string node) {
  const std::string stored = engine.Membership();
  Membership membership;
  if (!stored.empty()) {
    SIXHOP_ASSIGN_OR_RETURN(membership, DecodeMembership(stored));
  }
  if (!stored.empty() && membership.cluster != cluster) {
    return absl::FailedPreconditionError("the data folder belongs to cluster " +
                                         Quote(membership.cluster) +
                                         "; use that --cluster-name, or an empty folder");
  }
  if (membership.node != node && !engine.List("", 1).empty()) {
    return absl::FailedPreconditionError(
        stored.empty() ? "the data folder belongs to a single server; give the node an empty one, "
                         "and move collections into the cluster by backup and restore"
                       : "the data folder belongs to node " + Quote(membership.node) +
                             "; use that --node-id, or an empty folder");
  }
  membership.cluster = std::move(cluster);
  membership.node = std::move(node);
  SIXHOP_ASSIGN_OR_RETURN(ClusterMap map, Unflatten(membership.entries));
  map.position = membership.mark.position;
  map.changes = membership.changes;
  return std::unique_ptr<Control>(new Control(engine, log, std::move(membership),
                                              std::make_shared<ClusterMap>(std::move(map))));
}

Control::Control(Engine& engine, Log& log, Membership membership, MapPointer map)
    : engine_(engine),
      log_(log),
      membership_(std::move(membership)),
      follower_(log, {kTopic}),
      map_(std::move(map)) {}

void Control::Start(Watcher watcher) {
  watcher(*map());
  thread_.Start([this, watcher = std::move(watcher)] {
    const absl::Status status = Follow(watcher);
    const std::chrono::milliseconds pause = setbacks_.Note(status);
    const std::lock_guard lock(mutex_);
    confirmed_ = follower_.confirmed();
    if (setbacks_.lasting()) follow_problem_ = InControl(status);
    if (status.ok() && confirmed_) follow_problem_ = status;
    published_.notify_all();
    return pause;
  });
}

absl::Status Control::Follow(const Watcher& watcher) {
  const absl::StatusOr<std::span<const LogRecord>> records = follower_.Next(membership_.mark);
  if (!records.ok() || records->empty()) {
    watcher(*map());
    return records.status();
  }
  Membership next = membership_;
  for (const LogRecord& record : *records) {
    SIXHOP_ASSIGN_OR_RETURN(const MapChange change, DecodeMapChange(record.bytes));
    if (next.Apply(change) && change.nonce == proposed_) accepted_ = change.nonce;
  }
  next.mark = MarkAfter(records->back());
  SIXHOP_ASSIGN_OR_RETURN(ClusterMap map, Unflatten(next.entries));
  map.position = next.mark.position;
  map.changes = next.changes;
  SIXHOP_RETURN_IF_ERROR(engine_.SetMembership(Encode(next)));
  membership_ = std::move(next);
  watcher(map);
  const std::lock_guard lock(mutex_);
  map_ = std::make_shared<ClusterMap>(std::move(map));
  return absl::OkStatus();
}

absl::Status Control::Found(const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(log_.CreateTopic(kTopic, 1));
  SIXHOP_RETURN_IF_ERROR(CheckTopic());
  const auto add_key = [](ClusterMap& map) {
    if (map.key.empty()) {
      for (size_t i = 0; i < kKeyNumbers; ++i) map.key += Hex(RandomNumber());
    }
    return absl::OkStatus();
  };
  return Change(add_key, cancellation).status();
}

absl::Status Control::CheckTopic() const { return log_.CheckTopic(kTopic); }

Control::MapPointer Control::map() const {
  const std::lock_guard lock(mutex_);
  return map_;
}

Control::MapPointer Control::Await(uint64_t position, Clock::time_point until) const {
  std::unique_lock lock(mutex_);
  published_.wait_until(lock, until, [&] { return map_->position >= position; });
  return map_;
}

absl::Status Control::problem() const {
  const std::lock_guard lock(mutex_);
  return sync_problem_.ok() ? follow_problem_ : sync_problem_;
}

absl::StatusOr<Control::MapPointer> Control::Sync(const Cancellation& cancellation) {
  const uint64_t known = map()->position;
  const absl::StatusOr<std::vector<uint64_t>> ends = log_.Ends(kTopic, 1, kEndsTimeout);
  const absl::Status status =
      InControl(ends.ok() && ends->front() < known ? Rewound() : ends.status());
  {
    const std::lock_guard lock(mutex_);
    sync_problem_ = status;
  }
  SIXHOP_RETURN_IF_ERROR(status);
  return Reach(ends->front(), cancellation);
}

absl::StatusOr<Control::MapPointer> Control::Reach(uint64_t position,
                                                   const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  uint64_t seen = map_->position;
  Clock::time_point progressed = Clock::now();
  while (map_->position < position || !confirmed_) {
    // Kafka has just answered, so a problem of reaching it is about to pass.
    if (!absl::IsUnavailable(follow_problem_)) SIXHOP_RETURN_IF_ERROR(follow_problem_);
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    if (map_->position != seen) progressed = Clock::now();
    seen = map_->position;
    if (Clock::now() - progressed > kMaxStandstill) {
      SIXHOP_RETURN_IF_ERROR(follow_problem_);
      return absl::UnavailableError("the cluster's control topic in Kafka cannot be read");
    }
    published_.wait_for(lock, kCancellationPollInterval);
  }
  return map_;
}

absl::StatusOr<Control::MapPointer> Control::Change(
    const std::function<absl::Status(ClusterMap&)>& edit, const Cancellation& cancellation) {
  const std::lock_guard lock(change_mutex_);
  while (true) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    SIXHOP_ASSIGN_OR_RETURN(MapPointer before, Sync(cancellation));
    ClusterMap after = *before;
    SIXHOP_RETURN_IF_ERROR(edit(after));
    const MapChange change = {before->changes, RandomNumber(),
                              Difference(Flatten(*before), Flatten(after))};
    if (change.entries.empty()) return before;
    proposed_ = change.nonce;
    const std::string bytes = Encode(change);
    const LogEntry entry = {{kTopic}, bytes};
    const absl::StatusOr<uint64_t> offset = log_.Append({&entry, 1}, cancellation).front();
    if (offset.ok() && *offset < before->position) return InControl(Rewound());
    absl::StatusOr<MapPointer> reached =
        offset.ok() ? Reach(*offset + 1, cancellation) : InControl(offset.status());
    if (!reached.ok()) return Annotate(reached.status(), kMayYetChange);
    if (accepted_ == change.nonce) return reached;
  }
}

}  // namespace sixhop::cluster
