#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "core/engine/calibrator.h"
#include "core/engine/selection.h"
#include "core/engine/upkeep.h"
#include "core/engine/writer.h"

namespace sixhop {

// What the shards of one engine share.
struct EngineResources {
  Store& store;
  const EngineOptions options;
  SpareMemory spare_memory{options.spare_memory_bytes};
  AuditBudget audit_budget{options.audit_cpu_share * static_cast<double>(UsableCores())};
  ThreadPool threads{options.threads};
};

// The parts of one shard, and their life: loading, the scheduling of upkeep and calibration, and
// closing. Thread-safe.
class Shard : public std::enable_shared_from_this<Shard> {
 public:
  // The resources must outlive its use.
  Shard(EngineResources& resources, CollectionRecord record);

  // Loads the shard in the background, unless it is new.
  void Start(bool is_new);
  // Ends background work, and waits for the step that is running.
  void Stop();
  // Runs `work` on the calling thread in place of a step of upkeep, as the graph's owner. The shard
  // is ready.
  absl::Status BetweenSteps(const Cancellation& cancellation,
                            const std::function<absl::Status()>& work);
  // After Stop, or between steps.
  absl::Status SaveGraph();
  // Stops, waits for the running write, and makes later calls fail with NOT_FOUND.
  void Close();

  ShardId id() const { return record_.shard; }
  const CollectionConfig& initial_config() const { return record_.config; }
  ShardMemory& memory() { return memory_; }
  const Selecting& selecting() const { return selecting_; }
  SearchMonitor& monitor() { return monitor_; }
  Store& store() const { return context_.store; }
  SpareMemory& spare_memory() const { return context_.spare_memory; }
  ThreadPool& threads() const { return context_.threads; }

  bool ready() const { return ready_; }
  absl::Status WaitReady(const Cancellation& cancellation);
  absl::Status WaitIndexed(const Cancellation& cancellation);

  // Both slow down while too many vectors are pending.
  absl::StatusOr<std::vector<uint64_t>> Write(std::span<const Operation> operations,
                                              const Cancellation& cancellation);
  absl::Status Replay(std::span<const std::span<const Operation>> writes,
                      const MakeReceipts& make_receipts, const Cancellation& cancellation);
  absl::Status RecoverFromFailedWrite() { return writer_.Recover(); }
  void SetOptions(const CollectionOptions& options);
  void RequestRebuild();
  // Without the aliases.
  CollectionInfo Describe();

 private:
  absl::Status Throttle(size_t vectors, const Cancellation& cancellation);
  // Notes that there is work, after `edit` has changed the requests.
  template <class Edit>
  void Wake(Edit edit);
  // Requires mutex_.
  void Schedule(Clock::time_point time);
  void RunStep(Clock::time_point time);
  // Waits until `done` holds. Requires `lock` on mutex_.
  template <class Done>
  absl::Status Wait(std::unique_lock<std::mutex>& lock, const Cancellation& cancellation,
                    Done done);

  const CollectionRecord record_;
  ShardMemory memory_;
  Selecting selecting_;
  Writer writer_;
  SearchMonitor monitor_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> ready_ = false;
  const ShardContext context_;
  Upkeep upkeep_;          // For the running step alone.
  Calibrator calibrator_;  // Likewise.

  std::mutex mutex_;  // Guards the members below.
  std::condition_variable stepped_;
  absl::Status load_error_;
  Upkeep::Requests requests_;
  bool running_ = false;
  size_t waiting_for_turn_ = 0;  // Calls of BetweenSteps.
  bool woken_ = false;           // Since the last step began.
  bool caught_up_ = true;
  std::set<Clock::time_point> scheduled_;  // The steps that wait in the thread pool.
};

}  // namespace sixhop
