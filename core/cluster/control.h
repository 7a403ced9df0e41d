#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "core/base/thread_pool.h"
#include "core/cluster/map_format.h"
#include "core/cluster/repeater.h"
#include "core/engine/engine.h"

namespace sixhop::cluster {

// Whether a Change that has failed with this status may be made all the same.
bool MayYetChange(const absl::Status& status);

// One node's copy of the cluster's map. It follows the control log, and stores each map before
// anyone sees it, so a node starts and serves reads without Kafka. Thread-safe.
class Control {
 public:
  using MapPointer = std::shared_ptr<const ClusterMap>;
  // Called with each map before it is published, and again a few times a second.
  using Watcher = std::function<void(const ClusterMap&)>;

  // Reads the stored map. FAILED_PRECONDITION if the engine holds the data of a single server, or
  // of another node or cluster. The engine and the log must outlive it.
  static absl::StatusOr<std::unique_ptr<Control>> Open(Engine& engine, Log& log,
                                                       std::string cluster, std::string node);

  void Start(Watcher watcher);
  void RequestStop() { thread_.RequestStop(); }
  // For a node without a stored map: makes the control log if there is none, and reads it.
  absl::Status Found(const Cancellation& cancellation);
  absl::Status CheckTopic() const;

  MapPointer map() const;
  // The newest map, once it has reached `position` or the time has come.
  MapPointer Await(uint64_t position, Clock::time_point until) const;
  // A map with every change that was made before this call.
  absl::StatusOr<MapPointer> Sync(const Cancellation& cancellation);
  // Why the last Sync failed, or why the log cannot be followed.
  absl::Status problem() const;

  // Edits a copy of the newest map and proposes the difference, again and again until no other
  // change came in between. Returns a map with it, or the edit's error.
  absl::StatusOr<MapPointer> Change(const std::function<absl::Status(ClusterMap&)>& edit,
                                    const Cancellation& cancellation);

 private:
  Control(Engine& engine, Log& log, Membership membership, MapPointer map);

  absl::Status Follow(const Watcher& watcher);
  absl::StatusOr<MapPointer> Reach(uint64_t position, const Cancellation& cancellation);

  Engine& engine_;
  Log& log_;
  // For the thread alone.
  Membership membership_;
  Follower follower_;
  Setbacks setbacks_;

  std::mutex change_mutex_;  // Held for the whole of a Change.
  std::atomic<uint64_t> proposed_ = 0;
  std::atomic<uint64_t> accepted_ = 0;

  mutable std::mutex mutex_;  // Guards the members below.
  mutable std::condition_variable published_;
  MapPointer map_;
  bool confirmed_ = false;
  absl::Status follow_problem_;
  absl::Status sync_problem_;

  Repeater thread_;
};

}  // namespace sixhop::cluster
