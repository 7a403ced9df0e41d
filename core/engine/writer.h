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

// How many points each operation of a write has changed, or why the write was refused.
using WriteOutcome = absl::StatusOr<std::vector<uint64_t>>;
using MakeReceipts = std::function<std::vector<StoredReceipt>(std::span<const WriteOutcome>)>;

// A shard's write path. Callers queue, and the first of them leads: it resolves the queued requests
// in order, commits them under one sync, and publishes them at once. Thread-safe.
class Writer {
 public:
  // `published` is called after each change becomes visible, before it is acknowledged.
  Writer(Store& store, ThreadPool& threads, const CollectionRecord& record, ShardMemory& memory,
         const Selecting& selecting, std::function<void()> published)
      : store_(store),
        threads_(threads),
        record_(record),
        memory_(memory),
        selecting_(selecting),
        published_(std::move(published)) {}

  WriteOutcome Write(WriteRequest request);

  // For a replica, in place of Write: applies writes that a log has put in order, and commits their
  // receipts with them. It fails as a whole where another replica might not. Then the commit may
  // have been stored, which the store shows once a later call, even without writes, succeeds.
  absl::Status Replay(std::span<const std::span<const Operation>> writes,
                      const MakeReceipts& make_receipts, const Cancellation& cancellation);

  // Does now what the next write would do after a failed commit, if there was one.
  absl::Status Recover();

 private:
  struct Queued {
    WriteRequest request;
    WriteOutcome result = absl::UnknownError("queued");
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
  // These require the memory's write_mutex.
  absl::Status Begin();
  absl::Status Commit(const Staging& staging, std::vector<StoredReceipt> receipts);
  absl::Status ReserveSlots(size_t count);
  void Publish(const Prepared& prepared);
  // Finds out whether the commit that failed was stored, and makes memory agree.
  absl::Status Settle();

  Store& store_;
  ThreadPool& threads_;
  const CollectionRecord& record_;
  ShardMemory& memory_;
  const Selecting& selecting_;
  const std::function<void()> published_;

  std::mutex queue_mutex_;
  std::deque<Queued*> queue_;  // Guarded by queue_mutex_. Its front leads.

  std::optional<Prepared> unsettled_;  // Guarded by the memory's write_mutex.
};

}  // namespace sixhop
