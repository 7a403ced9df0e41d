#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/graph_keeper.h"
#include "core/engine/shard_context.h"

namespace sixhop {

// Decides what background work a shard needs, and does it one step at a time. Not thread-safe.
class Upkeep {
 public:
  // What callers have asked for since the last step.
  struct Requests {
    std::vector<std::string> fields;
    bool rebuild = false;
  };

  struct Outcome {
    bool caught_up = false;                 // Nothing is left to do but a snapshot.
    std::optional<Clock::time_point> next;  // When to step again, even without a change.
  };

  explicit Upkeep(const ShardContext& context) : context_(context), keeper_(context) {}

  // Comes first. Returns the fields whose indexes should be built again.
  absl::StatusOr<std::vector<std::string>> Load();
  Outcome Step(Requests requests);
  // Snapshots the graph if it has changed. It cannot be cancelled.
  absl::Status SaveGraph();

  // Thread-safe.
  uint64_t distance_count() const { return keeper_.distance_count(); }

 private:
  // Keeps a kind of work to a share of the time.
  struct Pace {
    template <class Work>
    absl::Status Run(Work work);
    // The work rests long while writes go on, and briefly after the last one.
    Clock::time_point Allowed(Clock::time_point last_write) const;

    Clock::time_point ended;
    Clock::duration took{};
  };

  absl::StatusOr<Outcome> Advance();
  void NoteTimes(const View& view);
  absl::Status RenewCentre(const View& view);
  // Whether the time has come. If not, notes that the next step should be then.
  bool IsTime(Clock::time_point time);
  bool WantsBulkBuild(const View& view) const;
  bool ImportGoesOn(const View& view);
  bool ImportOutrunsLinking(const View& view) const;
  bool WantsCompaction(const View& view) const;
  // Null if the snapshot is current.
  std::optional<Clock::time_point> SnapshotDue(const View& view, bool caught_up) const;
  absl::Status Snapshot(const Cancellation& cancellation);

  const ShardContext& context_;
  GraphKeeper keeper_;

  Pace recodes_;
  Pace links_;
  Pace sweeps_;
  Pace mends_;
  Pace compactions_;
  Pace snapshots_;
  std::optional<Clock::time_point> postponed_;   // Of the current step.
  std::optional<Clock::time_point> held_since_;  // Since when readers have held dead slots.
  uint64_t rebuild_turns_ = 0;

  // The counters of the view and the keeper, as they stood when each job was last done.
  uint64_t linked_at_ = 0;
  uint64_t recentred_at_ = 0;
  uint64_t reclaimed_at_ = 0;
  std::optional<uint64_t> mended_at_;
  uint64_t saved_at_ = 0;
  uint64_t seen_changes_ = 0;
  uint64_t seen_writes_ = 0;
  uint64_t seen_vectors_ = 0;
  uint64_t window_at_ = 0;
  Clock::time_point window_time_;  // Since when arriving vectors are counted.
  Clock::time_point burst_time_;   // When many last came within a window.
  std::optional<Clock::time_point> bulk_wanted_time_;
  Clock::time_point changed_time_;
  Clock::time_point written_time_;
  Clock::time_point saved_time_ = Clock::now();
};

}  // namespace sixhop
