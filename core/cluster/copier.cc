#include "core/cluster/copier.h"

#include <algorithm>
#include <thread>

namespace sixhop::cluster {
namespace {

constexpr std::chrono::milliseconds kTurnPollInterval{20};
// After n failures in a row, the pause is n times as long as the copy took, plus n * n of these.
constexpr std::chrono::milliseconds kPauseUnit{100};
constexpr std::chrono::minutes kMaxPause{2};

}  // namespace

std::optional<std::string> Copier::FindSource(const Placement& placement, uint64_t position) const {
  std::vector<Holders::Holder> sources = Holders(node_.peers, key_, placement).all;
  std::erase_if(sources, [&](const Holders::Holder& holder) {
    return !holder.up || holder.node == node_.id || holder.position <= position;
  });
  if (sources.empty()) return std::nullopt;
  std::ranges::stable_partition(sources, [&](const Holders::Holder& holder) {
    return holder.state != ReplicaState::kStalled &&
           !(placement.move && placement.move->from == holder.node);
  });
  return sources[failures_ % sources.size()].node;
}

absl::Status Copier::Copy(const std::string& source, const std::string& local_name,
                          const Cancellation& cancellation) {
  Slots::Held turn;
  while (!(turn = node_.copies.TryTake())) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    std::this_thread::sleep_for(kTurnPollInterval);
  }
  const auto restore = [&](const Store::ChunkSource& next) {
    const Store::ChunkSource within_room = [&]() -> absl::StatusOr<std::string> {
      SIXHOP_RETURN_IF_ERROR(node_.check_room());
      return next();
    };
    return node_.engine.Restore(local_name, within_room, cancellation).status();
  };
  const Clock::time_point start = Clock::now();
  failure_ = Annotate(node_.peers.Copy(source, key_, restore, cancellation),
                      "copying from node " + Quote(source));
  failures_ = failure_.ok() ? 0 : failures_ + 1;
  const Clock::time_point now = Clock::now();
  due_ = now +
         std::min<Clock::duration>(failures_ * (now - start + failures_ * kPauseUnit), kMaxPause);
  return failure_;
}

absl::Status Copier::CheckDue() const { return Clock::now() < due_ ? failure_ : absl::OkStatus(); }

}  // namespace sixhop::cluster
