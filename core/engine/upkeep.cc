#include "core/engine/upkeep.h"

#include <algorithm>

#include "core/engine/field_build.h"
#include "core/engine/graph_snapshot.h"
#include "core/engine/reshape.h"

namespace sixhop {
namespace {

using std::chrono::milliseconds;

// Paced work rests this many times as long as it ran: during writes, and after the last.
constexpr int kRestFactor = 20;
constexpr int kQuietRestFactor = 2;
// Of so many steps of a rebuild, one links pending vectors, which adds them to its work.
constexpr uint64_t kRebuildStepsPerLink = 4;
constexpr milliseconds kReaderPollInterval{10};
// A reader that holds dead slots for longer, such as an export, no longer keeps a collection from
// being indexed.
constexpr std::chrono::seconds kMaxReaderWait{2};
constexpr std::chrono::milliseconds kLongWaitPollInterval{250};
// After a failure all work rests, and paced work for longer, so that the rest gets its turn.
constexpr milliseconds kFailureRest{1'000};
constexpr milliseconds kRetryInterval{5'000};

// Each job is due after this share of the collection has changed.
constexpr double kRecentreShare = 0.2;
constexpr double kBulkShare = 0.3;
constexpr double kRenewShare = 0.5;
constexpr double kUrgentSweepShare = 0.04;
constexpr double kCompactShare = 0.12;
constexpr double kReclaimShare = 0.5;
constexpr double kSnapshotShare = 0.1;
// Below these counts, the jobs gain too little.
constexpr uint64_t kMinRecentreChanges = 32;
constexpr uint64_t kMinCompactSlots = 256;
constexpr uint64_t kMinImportVectors = 8'192;
constexpr uint64_t kMinReclaimRows = 1'000;

// An import has paused when so few vectors have come in so long.
constexpr milliseconds kPauseTime{120};
constexpr uint64_t kMaxPauseVectors = 500;
constexpr std::chrono::microseconds kBulkTimePerVector{10};
constexpr int kMaxBuildsToWait = 10;

// A snapshot follows a large change once the graph has rested, and any change in the end.
constexpr milliseconds kSnapshotRest{2'000};
constexpr milliseconds kMaxSnapshotAge{600'000};

bool Reached(uint64_t count, double share, uint64_t size, uint64_t at_least = 1) {
  return count >= at_least && count >= share * size;
}

size_t BytesToMakeResident(const View& view) {
  if (view.options.memory != Memory::kResident ||
      view.vectors.originals().memory() == Memory::kResident)
    return 0;
  return view.live->size() * view.vectors.codebook().dimension() * sizeof(float);
}

}  // namespace

template <class Work>
absl::Status Upkeep::Pace::Run(Work work) {
  const Clock::time_point start = Clock::now();
  absl::Status status = work();
  ended = Clock::now();
  took = ended - start;
  if (!status.ok() && !absl::IsAborted(status)) ended += kRetryInterval;
  return status;
}

Clock::time_point Upkeep::Pace::Allowed(Clock::time_point last_write) const {
  return std::min(ended + took * kRestFactor,
                  std::max(ended, last_write) + took * kQuietRestFactor);
}

absl::StatusOr<std::vector<std::string>> Upkeep::Load() {
  context_.Announce(UpkeepStep::kLoad);
  SIXHOP_ASSIGN_OR_RETURN(Recovered recovered, Recover(context_));
  keeper_.Adopt(std::move(recovered));
  return RememberedFields(context_);
}

Upkeep::Outcome Upkeep::Step(Requests requests) {
  if (!requests.fields.empty()) {
    context_.Report(BuildFieldIndexes(context_, std::move(requests.fields)));
  }
  if (const auto view = context_.memory.view();
      requests.rebuild || view->options.m != keeper_.target_m()) {
    keeper_.BeginRebuild(*view, /*with_pending=*/WantsBulkBuild(*view));
  }
  const absl::StatusOr<Outcome> outcome = Advance();
  if (outcome.ok()) return *outcome;
  // An unsettled commit aborted the step, and the next one goes round it.
  if (absl::IsAborted(outcome.status())) return {.next = Clock::now()};
  context_.Report(outcome.status());
  return {.next = Clock::now() + kFailureRest};
}

bool Upkeep::IsTime(Clock::time_point time) {
  if (Clock::now() >= time) return true;
  postponed_ = std::min(time, postponed_.value_or(time));
  return false;
}

void Upkeep::NoteTimes(const View& view) {
  const uint64_t changes = keeper_.changes();
  const uint64_t writes = view.vector_changes + view.stale_rows;
  if (std::exchange(seen_changes_, changes) != changes) changed_time_ = Clock::now();
  if (std::exchange(seen_writes_, writes) != writes) written_time_ = Clock::now();
  if (Clock::now() >= window_time_ + kPauseTime) {
    window_time_ = Clock::now();
    window_at_ = seen_vectors_;
  }
  seen_vectors_ = view.vector_changes;
  if (seen_vectors_ - window_at_ > kMaxPauseVectors) {
    burst_time_ = window_time_ = Clock::now();
    window_at_ = seen_vectors_;
  }
}

absl::Status Upkeep::RenewCentre(const View& view) {
  SIXHOP_ASSIGN_OR_RETURN(const bool moved, Recentre(context_, keeper_.graph()));
  recentred_at_ = view.vector_changes;
  // Under dot, which links are good depends on the centre.
  if (moved && view.vectors.codebook().metric() == Metric::kDot &&
      keeper_.graph().entry() != kNoSlot && !WantsBulkBuild(view)) {
    keeper_.BeginRebuild(view, /*with_pending=*/false);
  }
  return absl::OkStatus();
}

absl::StatusOr<Upkeep::Outcome> Upkeep::Advance() {
  const auto stepped = [](const absl::Status& status) -> absl::StatusOr<Outcome> {
    SIXHOP_RETURN_IF_ERROR(status);
    return Outcome{.next = Clock::now()};
  };
  const size_t dead = keeper_.CollectDead();
  const std::shared_ptr<const View> held = context_.memory.view();
  const View& view = *held;
  postponed_.reset();
  NoteTimes(view);
  const bool may_reshape = !context_.memory.unsettled && !keeper_.rebuilding();

  if (Reached(view.stale_rows - reclaimed_at_, kReclaimShare, view.point_count, kMinReclaimRows)) {
    reclaimed_at_ = view.stale_rows;
    context_.store.ReclaimSpace(context_.record.shard);
  }
  if (may_reshape && view.vector_count > 0 &&
      Reached(view.vector_changes - recentred_at_, kRecentreShare, view.vector_count,
              kMinRecentreChanges) &&
      IsTime(recodes_.ended)) {
    return stepped(recodes_.Run([&] { return RenewCentre(view); }));
  }
  bool waits_for_others = false;
  if (may_reshape && !view.vectors.IsKeptAs(view.options) && IsTime(recodes_.ended)) {
    // After a compaction by way of a file, a long reader may still hold the old originals.
    const size_t bytes = BytesToMakeResident(view);
    const SpareMemory::Claim claim = bytes > 0 ? context_.spare_memory.TryClaim(bytes) : nullptr;
    if (bytes == 0 || claim) {
      return stepped(recodes_.Run([&] { return Convert(context_, keeper_.graph()); }));
    }
    waits_for_others = true;
  }
  if (SnapshotDue(view, /*caught_up=*/false).value_or(Clock::time_point::max()) <= Clock::now()) {
    context_.Report(Snapshot(context_.stopping));
  }

  const bool linking = view.wants_graph() && view.pending.size() > 0;
  if (keeper_.rebuilding()) {
    const bool link_turn =
        linking && !keeper_.rebuild_has_pending() && rebuild_turns_++ % kRebuildStepsPerLink == 0;
    return stepped(link_turn ? keeper_.LinkPending(view) : keeper_.RebuildSome(view));
  }
  if (keeper_.SketchesAreStale(view)) return stepped(keeper_.RenewSketches(view));
  if (Reached(dead, kUrgentSweepShare, view.vector_count) ||
      (dead > 0 && IsTime(sweeps_.Allowed(written_time_)))) {
    return stepped(sweeps_.Run([&] {
      keeper_.SweepDead(view);
      return absl::OkStatus();
    }));
  }
  if (WantsBulkBuild(view)) {
    if (ImportGoesOn(view)) return Outcome{.next = postponed_};
    bulk_wanted_time_.reset();
    keeper_.BeginRebuild(view, /*with_pending=*/true);
    return stepped(absl::OkStatus());
  }
  bulk_wanted_time_.reset();
  if (keeper_.has_repairs()) {
    keeper_.RepairSome(view);
    return stepped(absl::OkStatus());
  }
  if (linking) {
    if (ImportOutrunsLinking(view) && !IsTime(links_.Allowed(written_time_))) {
      return Outcome{.next = postponed_};
    }
    linked_at_ = view.vector_changes;
    return stepped(links_.Run([&] { return keeper_.LinkPending(view); }));
  }
  // A bulk build links better than insertion does.
  if (Reached(keeper_.inserted(), kRenewShare, view.vector_count) && view.wants_graph() &&
      keeper_.CanBuildInBulk(view)) {
    keeper_.BeginRebuild(view, /*with_pending=*/false);
    return stepped(absl::OkStatus());
  }

  if (keeper_.graph().entry() != kNoSlot && mended_at_ != keeper_.changes() &&
      IsTime(mends_.Allowed(written_time_))) {
    mended_at_ = keeper_.changes();
    return stepped(mends_.Run([&] {
      keeper_.Mend(view);
      return absl::OkStatus();
    }));
  }
  if (may_reshape && WantsCompaction(view) && IsTime(compactions_.Allowed(written_time_))) {
    return stepped(compactions_.Run([&] { return keeper_.Compact(); }));
  }

  if (!context_.memory.readers_hold_slots()) {
    held_since_.reset();
  } else if (Clock::now() - held_since_.emplace(held_since_.value_or(Clock::now())) <
             kMaxReaderWait) {
    IsTime(Clock::now() + kReaderPollInterval);
  } else {
    waits_for_others = true;
  }
  if (postponed_) return Outcome{.next = postponed_};
  std::optional<Clock::time_point> due = SnapshotDue(view, /*caught_up=*/true);
  if (due && *due <= Clock::now()) {
    context_.Report(Snapshot(context_.stopping));
    due = SnapshotDue(view, /*caught_up=*/true);
  }
  if (waits_for_others) {
    due = std::min(due.value_or(Clock::time_point::max()), Clock::now() + kLongWaitPollInterval);
  }
  return Outcome{.caught_up = true, .next = due};
}

bool Upkeep::WantsBulkBuild(const View& view) const {
  return view.wants_graph() &&
         Reached(view.pending.size(), kBulkShare, view.vector_count,
                 context_.engine_options.min_bulk_vectors) &&
         keeper_.CanBuildInBulk(view);
}

// A build would be outdated before it ended, and searches scan meanwhile. But writes that only
// replace vectors may go on for ever.
bool Upkeep::ImportGoesOn(const View& view) {
  const Clock::duration build = view.vector_count * kBulkTimePerVector;
  bulk_wanted_time_ = bulk_wanted_time_.value_or(Clock::now());
  return view.pending.size() < view.PendingLimit(context_.engine_options.max_pending_vectors) &&
         !IsTime(std::min(burst_time_ + std::min<Clock::duration>(kPauseTime, build),
                          *bulk_wanted_time_ + kMaxBuildsToWait * build));
}

// Linking cannot keep up with such an import anyway, and would only take its cores.
bool Upkeep::ImportOutrunsLinking(const View& view) const {
  if (view.pending.size() < kMinImportVectors ||
      view.pending.size() > context_.engine_options.max_pending_vectors / 2) {
    return false;
  }
  const Clock::duration to_link =
      links_.took * (view.vector_changes - linked_at_) / GraphKeeper::kNodesPerStep;
  return to_link > Clock::now() - (links_.ended - links_.took);
}

bool Upkeep::WantsCompaction(const View& view) const {
  const uint64_t slots = view.live->size();
  const auto gains = [&](uint64_t used) {
    return slots > used && Reached(slots - used, kCompactShare, slots, kMinCompactSlots);
  };
  // The first count is quick, but leaves out the dead nodes that are not yet swept.
  return gains(view.point_count + keeper_.kept_dead()) &&
         gains(SlotsInUse(*view.live, keeper_.graph()).Count());
}

std::optional<Clock::time_point> Upkeep::SnapshotDue(const View& view, bool caught_up) const {
  const uint64_t changes = keeper_.changes() - saved_at_;
  if (changes == 0) return std::nullopt;
  const bool early = caught_up && Reached(changes, kSnapshotShare, view.vector_count);
  return std::max(snapshots_.Allowed(written_time_),
                  early ? changed_time_ + kSnapshotRest : saved_time_ + kMaxSnapshotAge);
}

absl::Status Upkeep::Snapshot(const Cancellation& cancellation) {
  context_.Announce(UpkeepStep::kSnapshot);
  SIXHOP_RETURN_IF_ERROR(snapshots_.Run([&] {
    return WriteGraphSnapshot(context_.store, context_.record.shard, keeper_.graph(),
                              keeper_.repairs(), *context_.memory.view(), cancellation);
  }));
  saved_at_ = keeper_.changes();
  saved_time_ = Clock::now();
  return absl::OkStatus();
}

absl::Status Upkeep::SaveGraph() {
  return keeper_.changes() == saved_at_ ? absl::OkStatus() : Snapshot({});
}

}  // namespace sixhop
