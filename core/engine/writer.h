#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/engine/staging.h"

namespace sixhop {

// A shard's write path. Callers queue, and the first of them leads: it resolves the queued requests
// in order, commits them under one sync, and publishes them at once. Thread-safe.
class Writer {
 public:
  // `published` is called after each change becomes visible, before it is acknowledged.
  Writer(Store& store, ThreadPool& threads, ShardId shard, ShardMemory& memory,
         const Selecting& selecting, std::function<void()> published)
      : store_(store),
        threads_(threads),
        shard_(shard),
        memory_(memory),
        selecting_(selecting),
        published_(std::move(published)) {}

  absl::StatusOr<std::vector<uint64_t>> Write(std::span<const Operation> operations,
                                              const Cancellation& cancellation);

 private:
  struct Queued {
    WriteRequest request;
    absl::StatusOr<std::vector<uint64_t>> result = absl::UnknownError("queued");
    bool done = false;
    std::condition_variable turn;
  };

  // A change whose memory is reserved and filled, so that publishing it cannot fail.
  struct Prepared {
    std::vector<SlotChange> slots;
    ShardState state;
    std::deque<std::string> owned_payloads;
  };

  absl::Status Lead(std::span<Queued* const> group);
  absl::Status Commit(std::span<const Staging::Entry> entries);
  absl::Status ReserveSlots(size_t count);
  void Publish(const Prepared& prepared);
  // Finds out whether the commit that failed was stored, and makes memory agree.
  absl::Status Settle();

  Store& store_;
  ThreadPool& threads_;
  const ShardId shard_;
  ShardMemory& memory_;
  const Selecting& selecting_;
  const std::function<void()> published_;

  std::mutex queue_mutex_;
  std::deque<Queued*> queue_;  // Guarded by queue_mutex_. Its front leads.

  std::optional<Prepared> unsettled_;  // Guarded by the memory's write_mutex.
};

}  // namespace sixhop
