#include "server/cluster/errand.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sixhop::server {
namespace {

constexpr std::chrono::milliseconds kPauseAfterRound{50};

}  // namespace

bool IsReplicaFault(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kDataLoss:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kUnimplemented:
    case absl::StatusCode::kUnknown:
      return true;
    default:
      return false;
  }
}

bool Attempts::KeepOnly(const std::vector<std::string>& nodes) {
  std::erase_if(nodes_,
                [&](const std::string& node) { return !std::ranges::contains(nodes, node); });
  return !nodes_.empty();
}

bool Attempts::Retry(const absl::Status& status) {
  if (effort_ < Effort::kEach || !IsReplicaFault(status)) return false;
  due_ = Clock::now();
  if (absl::IsAborted(status)) {
    if (effort_ == Effort::kUntilUp) return false;
    failures_ = 0;
    hopeful_since_ = due_;
  } else if (++failures_ % nodes_.size() == 0) {
    if (effort_ == Effort::kEach || due_ - hopeful_since_ > kMaxOutage) return false;
    due_ += kPauseAfterRound;
  }
  next_ = (next_ + 1) % nodes_.size();
  return true;
}

void AddBinding(peer::v1::ForwardRequest& call, std::string_view name, cluster::ShardKey key,
                cluster::Freshness freshness) {
  peer::v1::Binding& binding = *call.add_bindings();
  binding.set_name(std::string(name));
  binding.set_collection(key.collection);
  binding.set_shard(key.shard);
  binding.set_needed(freshness.needed);
  binding.set_wanted(freshness.wanted);
}

absl::Status Explain(const Errand& errand) {
  const absl::Status& status = errand.status;
  if (!IsReplicaFault(status) || absl::IsOutOfRange(status)) return status;
  const peer::v1::Binding& binding = errand.call.bindings(0);
  return {absl::IsDataLoss(status) ? status.code() : absl::StatusCode::kUnavailable,
          absl::StrCat(cluster::ShardName(binding.name(), binding.shard()),
                       " is not available on node ", Quote(errand.attempts.node()), ": ",
                       status.message())};
}

}  // namespace sixhop::server
