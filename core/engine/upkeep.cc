#include "core/engine/upkeep.h"

#include <algorithm>

#include "core/engine/field_build.h"
#include "core/engine/graph_snapshot.h"
#include "core/engine/reshape.h"

namespace sixhop {
namespace {

using std::chrono::milliseconds;

// Paced work rests this many times as long as it ran.
constexpr int kRestFactor = 20;
constexpr milliseconds kReaderPollInterval{10};
constexpr milliseconds kRetryInterval{2'000};

// Each job is due after this share of the collection has changed.
constexpr double kRecentreShare = 0.2;
constexpr double kUrgentSweepShare = 0.04;
constexpr double kThoroughMendShare = 0.1;
constexpr double kCompactShare = 0.12;
constexpr double kReclaimShare = 0.5;
constexpr double kSnapshotShare = 0.1;
// Below these counts, the jobs gain too little.
constexpr uint64_t kMinRecentreChanges = 32;
constexpr uint64_t kMinCompactSlots = 256;
constexpr uint64_t kMinReclaimRows = 1'000;

// A snapshot follows a large change once the graph has rested, and any change in the end.
constexpr milliseconds kSnapshotRest{2'000};
constexpr milliseconds kMaxSnapshotAge{600'000};

bool Reached(uint64_t count, double share, uint64_t size, uint64_t at_least = 1) {
  return count >= at_least && count >= share * size;
}

}  // namespace

template <class Work>
absl::Status Upkeep::Pace::Run(Work work) {
  const Clock::time_point start = Clock::now();
  absl::Status status = work();
  allowed = start + (Clock::now() - start) * (1 + kRestFactor);
  if (!status.ok()) allowed += kRetryInterval;
  return status;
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
    keeper_.BeginRebuild(*view);
  }
  const absl::StatusOr<Outcome> outcome = Advance(requests.hurry);
  if (outcome.ok()) return *outcome;
  if (!absl::IsAborted(outcome.status())) context_.Report(outcome.status());
  return {.next = Clock::now() + kRetryInterval};
}

bool Upkeep::Allows(const Pace& pace, bool hurry) {
  if (hurry || Clock::now() >= pace.allowed) return true;
  postponed_ = std::min(pace.allowed, postponed_.value_or(pace.allowed));
  return false;
}

absl::StatusOr<Upkeep::Outcome> Upkeep::Advance(bool hurry) {
  const auto stepped = [](const absl::Status& status) -> absl::StatusOr<Outcome> {
    SIXHOP_RETURN_IF_ERROR(status);
    return Outcome{.next = Clock::now()};
  };
  const size_t dead = keeper_.CollectDead();
  const std::shared_ptr<const View> held = context_.memory.view();
  const View& view = *held;
  postponed_.reset();
  if (std::exchange(seen_changes_, keeper_.changes()) != keeper_.changes()) {
    changed_time_ = Clock::now();
  }

  if (Reached(view.stale_rows - reclaimed_at_, kReclaimShare, view.point_count, kMinReclaimRows)) {
    reclaimed_at_ = view.stale_rows;
    context_.store.ReclaimSpace(context_.record.shard);
  }
  if (Reached(view.vector_changes - recentred_at_, kRecentreShare, view.vector_count,
              kMinRecentreChanges)) {
    if (view.vector_count > 0) SIXHOP_RETURN_IF_ERROR(Recentre(context_, keeper_.graph()));
    recentred_at_ = view.vector_changes;
    return stepped(absl::OkStatus());
  }
  if (SnapshotDue(view, /*caught_up=*/false).value_or(Clock::time_point::max()) <= Clock::now()) {
    context_.Report(Snapshot(context_.stopping));
  }

  // A rebuild and the pending vectors take turns.
  const bool linking = view.wants_graph() && view.pending.size() > 0;
  if (keeper_.rebuilding()) {
    rebuilt_last_ = !linking || !rebuilt_last_;
    return stepped(rebuilt_last_ ? keeper_.RebuildSome(view) : keeper_.LinkPending(view));
  }
  if (dead > 0 && Allows(sweeps_, hurry || Reached(dead, kUrgentSweepShare, view.vector_count))) {
    return stepped(sweeps_.Run([&] {
      keeper_.SweepDead(view);
      return absl::OkStatus();
    }));
  }
  if (keeper_.has_repairs()) {
    keeper_.RepairSome(view);
    return stepped(absl::OkStatus());
  }
  if (linking) return stepped(keeper_.LinkPending(view));

  if (keeper_.graph().entry() != kNoSlot && mended_at_ != keeper_.changes() &&
      Allows(mends_, hurry)) {
    const bool thorough =
        Reached(keeper_.changes() - thoroughly_mended_at_, kThoroughMendShare, view.vector_count);
    mended_at_ = keeper_.changes();
    return stepped(mends_.Run([&] {
      // The searches for remote nodes count as changes, but must not call for more of themselves.
      const size_t queued = keeper_.Mend(view, thorough);
      if (thorough) thoroughly_mended_at_ = keeper_.changes() + queued;
      return absl::OkStatus();
    }));
  }
  if (dead == 0 && WantsCompaction(view) && Allows(compactions_, hurry)) {
    return stepped(compactions_.Run([&] { return keeper_.Compact(); }));
  }

  if (context_.memory.readers_hold_slots()) Allows({Clock::now() + kReaderPollInterval}, false);
  if (postponed_) return Outcome{.next = postponed_};
  std::optional<Clock::time_point> due = SnapshotDue(view, /*caught_up=*/true);
  if (due && *due <= Clock::now()) {
    context_.Report(Snapshot(context_.stopping));
    due = SnapshotDue(view, /*caught_up=*/true);
  }
  return Outcome{.caught_up = true, .next = due};
}

bool Upkeep::WantsCompaction(const View& view) const {
  const uint64_t used = view.point_count + keeper_.kept_dead();
  const uint64_t slots = view.live->size();
  return slots > used && Reached(slots - used, kCompactShare, slots, kMinCompactSlots);
}

std::optional<Clock::time_point> Upkeep::SnapshotDue(const View& view, bool caught_up) const {
  const uint64_t changes = keeper_.changes() - saved_at_;
  if (changes == 0) return std::nullopt;
  const bool early = caught_up && Reached(changes, kSnapshotShare, view.vector_count);
  return std::max(snapshots_.allowed,
                  early ? changed_time_ + kSnapshotRest : saved_time_ + kMaxSnapshotAge);
}

absl::Status Upkeep::Snapshot(const Cancellation& cancellation) {
  context_.Announce(UpkeepStep::kSnapshot);
  SIXHOP_RETURN_IF_ERROR(snapshots_.Run([&] {
    return WriteGraphSnapshot(context_.store, context_.record.shard, keeper_.graph(),
                              *context_.memory.view(), cancellation);
  }));
  saved_at_ = keeper_.changes();
  saved_time_ = Clock::now();
  return absl::OkStatus();
}

absl::Status Upkeep::SaveGraph() {
  return keeper_.changes() == saved_at_ ? absl::OkStatus() : Snapshot({});
}

}  // namespace sixhop
