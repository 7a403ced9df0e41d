#pragma once

#include <map>
#include <optional>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "core/diagnostics/audit_budget.h"
#include "core/engine/calibration_cache.h"
#include "core/engine/search_monitor.h"
#include "core/engine/selection.h"

namespace sixhop {

// Measures what a shard's searches find at each effort, one step at a time: with stored points
// when the graph or the kind of search is new, and with live queries from then on. It only reads
// the shard. Not thread-safe.
class Calibrator {
 public:
  // The arguments must outlive it.
  Calibrator(const ShardContext& context, const Selecting& selecting, SearchMonitor& monitor,
             AuditBudget& budget)
      : context_(context), selecting_(selecting), monitor_(monitor), budget_(budget) {}

  // After the shard is loaded.
  void Load();
  // Returns whether every kind of search in use is measured. Unless the graph is `settled`, all
  // work keeps to the budget, since writes may soon undo it.
  bool Step(bool settled);
  // When to step again, even without a change. It also covers what searches asked for meanwhile.
  std::optional<Clock::time_point> NextStep() const;
  // Stores the calibration if it has changed.
  absl::Status Save();

 private:
  struct Job {
    Tuning::Wish wish;
    bool in_use = true;  // If not, a small sample will do until it is.
  };

  // Whether the budget allows work now. If not, notes when to ask again.
  bool HasTurn();
  void Renew(const View& view);
  // Measures the next stored points of the first job.
  absl::Status Calibrate(bool settled);
  void AuditInbox();
  // The searches have one filter and one k.
  absl::Status Audit(std::span<SampledSearch> searches);
  absl::Status RenewMoments(std::string_view filter);
  void Publish(SearchKind kind);

  const ShardContext& context_;
  const Selecting& selecting_;
  SearchMonitor& monitor_;
  AuditBudget& budget_;

  Calibration calibration_;
  std::map<SearchKind, Job> jobs_;
  bool can_work_on_jobs_ = false;  // As of the last step.
  bool settled_ = false;           // Likewise.
  bool provisional_ = false;       // The graph that is measured may hold many dead nodes.
  Clock::time_point turn_;
  std::optional<size_t> inbox_room_;  // Set while the inbox waits to be opened.

  // A query that comes again soon says nothing new.
  absl::flat_hash_set<uint64_t> seen_queries_;
  Clock::time_point seen_since_;

  bool unsaved_ = false;
  uint64_t saved_changes_ = 0;
  Clock::time_point saved_time_ = Clock::now();
};

}  // namespace sixhop
