#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/search/join_items.h"

namespace sixhop {

// Past this, lanes wait for the calling thread.
inline constexpr size_t kMaxWaitingPairs = 65'536;

// A join under way: what its routes draw on, and how they run on the engine's threads.
//
// Work goes in *lanes*, one for each thread. A lane takes short steps, and goes to the back of the
// threads' queue between them, so other background work takes turns with it. The calling thread
// alone hands pairs on. While it waits for a slow reader the lanes stop, and hold no thread.
struct JoinRun {
  // Does a bounded piece of a lane's work, and appends the pairs that it finds. Returns whether the
  // lane has more to do.
  using Step = std::function<absl::StatusOr<bool>(size_t lane, std::vector<ItemPair>& found)>;

  // Returns once every lane is through, or has stopped after an error.
  absl::Status RunLanes(size_t lanes, const Step& step) const;
  // The same for `count` steps that any lane may take. They count as `work` of the whole.
  absl::Status RunTasks(
      size_t count, double work,
      const std::function<absl::Status(size_t task, std::vector<ItemPair>& found)>& task);

  // Lists a pair within the distance, or unites its groups.
  void Found(const ItemPair& pair, std::vector<ItemPair>& found) const {
    if (groups != nullptr) return groups->Unite(pair.left, pair.right);
    found.push_back(pair);
  }

  const JoinItems& items;
  const float max_distance;
  Components* const groups;  // Null if pairs are wanted.
  ThreadPool& threads;
  const Cancellation& cancellation;
  // Called on the calling thread with the pairs found since, and at short intervals with none.
  std::function<absl::Status(std::span<const ItemPair>)> deliver;

  std::atomic<double> done = 0;  // The share of the work.
  std::atomic<uint64_t> candidate_count = 0;
  std::atomic<uint64_t> exact_distance_count = 0;
};

}  // namespace sixhop
