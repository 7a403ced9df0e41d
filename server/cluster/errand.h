// A call that one node asks a replica to answer.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/cluster/replica.h"
#include "server/service.h"
#include "sixhop/peer/v1/peer.pb.h"

namespace sixhop::server {

// How long a replica that is not ready keeps a call, before it answers ABORTED.
inline constexpr std::chrono::milliseconds kMaxReplicaWait{1'000};
// How long a call goes on while no replica of its shard can answer. It covers a reconnection.
inline constexpr std::chrono::milliseconds kMaxOutage{2'500};
// How often a call that waits for other nodes looks whether they, and its caller, are still there.
inline constexpr std::chrono::milliseconds kErrandPollInterval{20};

enum class Effort {
  kBrief,    // One try, which ends after little more than kMaxReplicaWait.
  kOnce,     // One try.
  kEach,     // Until each node has failed. It goes on for as long as one is getting ready.
  kPatient,  // The same, and for kMaxOutage.
  kUntilUp,  // Like kPatient, but it ends once a node says that it is getting ready.
};

// Whether another replica, or this one later, might answer. Other errors are the request's own.
bool IsReplicaFault(const absl::Status& status);

// Which node to try next, and when.
class Attempts {
 public:
  Attempts() = default;
  Attempts(std::vector<std::string> nodes, Effort effort)
      : nodes_(std::move(nodes)), effort_(effort) {}

  const std::string& node() const { return nodes_[next_]; }
  Effort effort() const { return effort_; }
  Clock::time_point due() const { return due_; }

  // Both before the first attempt. KeepOnly returns whether a node is left.
  void set_effort(Effort effort) { effort_ = effort; }
  bool KeepOnly(const std::vector<std::string>& nodes);

  // Notes how an attempt has ended, and returns whether another follows.
  bool Retry(const absl::Status& status);

 private:
  std::vector<std::string> nodes_;
  Effort effort_ = Effort::kOnce;
  size_t next_ = 0;
  size_t failures_ = 0;  // Since a node last said that it is getting ready.
  Clock::time_point due_;
  Clock::time_point hopeful_since_ = Clock::now();
};

struct Errand {
  Attempts attempts;
  const Message* request = nullptr;
  Message* response = nullptr;    // Null for a stream.
  peer::v1::ForwardRequest call;  // Its `request` is filled in when it has to travel.
  absl::Status status;    // Of the last attempt. With an error from the start, none is made.
  uint64_t position = 0;  // Of the replica that answered.
};

void AddBinding(peer::v1::ForwardRequest& call, std::string_view name, cluster::ShardKey key,
                cluster::Freshness freshness);

// The status for a caller. A replica's fault becomes UNAVAILABLE, unless data is lost, and names
// the shard and the node.
absl::Status Explain(const Errand& errand);

}  // namespace sixhop::server
