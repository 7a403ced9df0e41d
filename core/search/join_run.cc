#include "core/search/join_run.h"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

namespace sixhop {
namespace {

constexpr std::chrono::milliseconds kDeliveryInterval{20};

// A queued step may start after the call has returned, so it shares this, and touches `step` only
// while the lanes have not been stopped.
class Lanes : public std::enable_shared_from_this<Lanes> {
 public:
  Lanes(ThreadPool& threads, size_t count, const JoinRun::Step& step)
      : threads_(threads), step_(step), unfinished_(count) {
    for (size_t lane = 0; lane < count; ++lane) parked_.push_back(lane);
  }

  // Waits a moment for pairs. Returns whether more may follow.
  absl::StatusOr<bool> Take(std::vector<ItemPair>& pairs) {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) Resume();
    changed_.wait_for(lock, kDeliveryInterval, [&] {
      return unfinished_ == 0 || !error_.ok() || waiting_.size() >= kMaxWaitingPairs / 2;
    });
    SIXHOP_RETURN_IF_ERROR(error_);
    pairs.clear();
    pairs.swap(waiting_);
    Resume();
    return unfinished_ > 0;
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    changed_.wait(lock, [&] { return running_ == 0; });
  }

 private:
  // Both require mutex_.
  void Queue(size_t lane) {
    threads_.Submit([self = shared_from_this(), lane] { self->RunStep(lane); });
  }
  void Resume() {
    for (const size_t lane : std::exchange(parked_, {})) Queue(lane);
  }

  void RunStep(size_t lane) {
    std::unique_lock lock(mutex_);
    if (stopped_) return;
    ++running_;
    lock.unlock();
    std::vector<ItemPair> found;
    const absl::StatusOr<bool> more = step_(lane, found);
    lock.lock();
    --running_;
    waiting_.insert(waiting_.end(), found.begin(), found.end());
    if (!more.ok()) {
      error_.Update(more.status());
    } else if (!*more) {
      --unfinished_;
    } else if (waiting_.size() < kMaxWaitingPairs) {
      Queue(lane);
    } else {
      parked_.push_back(lane);
    }
    if (stopped_ || !more.value_or(false) || waiting_.size() >= kMaxWaitingPairs / 2) {
      changed_.notify_one();
    }
  }

  ThreadPool& threads_;
  const JoinRun::Step& step_;

  std::mutex mutex_;  // Guards the members below.
  std::condition_variable changed_;
  std::vector<ItemPair> waiting_;
  std::vector<size_t> parked_;
  size_t unfinished_;
  size_t running_ = 0;
  bool stopped_ = false;
  absl::Status error_;
};

}  // namespace

absl::Status JoinRun::RunLanes(size_t lanes, const Step& step) const {
  const auto shared = std::make_shared<Lanes>(threads, lanes, step);
  absl::Status status = [&] {
    std::vector<ItemPair> pairs;
    for (bool more = true; more;) {
      SIXHOP_RETURN_IF_ERROR(cancellation.Check());
      SIXHOP_ASSIGN_OR_RETURN(more, shared->Take(pairs));
      SIXHOP_RETURN_IF_ERROR(items.status());
      SIXHOP_RETURN_IF_ERROR(deliver(pairs));
    }
    return absl::OkStatus();
  }();
  shared->Stop();
  return status;
}

absl::Status JoinRun::RunTasks(
    size_t count, double work,
    const std::function<absl::Status(size_t, std::vector<ItemPair>&)>& task) {
  std::atomic<size_t> next = 0;
  return RunLanes(std::min(count, threads.size()),
                  [&](size_t, std::vector<ItemPair>& found) -> absl::StatusOr<bool> {
                    const size_t own = next++;
                    if (own >= count) return false;
                    SIXHOP_RETURN_IF_ERROR(task(own, found));
                    done += work / count;
                    return true;
                  });
}

}  // namespace sixhop
