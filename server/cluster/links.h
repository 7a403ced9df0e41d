#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/base/thread_pool.h"
#include "core/cluster/peers.h"
#include "core/cluster/repeater.h"

namespace grpc {
class Channel;
class ChannelCredentials;
class ClientContext;
class CompletionQueue;
class Status;
}  // namespace grpc

namespace sixhop::server {

inline constexpr const char* kPeerService = "sixhop.peer.v1.PeerService";
std::string PeerMethod(const char* name);
// The status of a call to a node. One that was cut short, by either end, is UNAVAILABLE.
absl::Status FromPeer(const grpc::Status& status);

// A node's connections to every node of its cluster, itself included, and a thread that pings them.
// Thread-safe.
class Links final : public cluster::Peers {
 public:
  explicit Links(std::shared_ptr<grpc::ChannelCredentials> credentials);
  ~Links() override;

  // Takes over the nodes' addresses and the cluster's key.
  void Update(const cluster::ClusterMap& map);
  // Waits until each node has been pinged since it last joined, which takes seconds at most.
  void AwaitPings() const;

  // The furthest that any node has got in the control log.
  uint64_t control_position() const { return control_position_; }

  // The channel for a call to a node of the map, whose context gets the cluster's key.
  std::shared_ptr<grpc::Channel> Prepare(const std::string& node,
                                         grpc::ClientContext& context) const;

  // For some seconds after a node has kept a call waiting, calls avoid it where they can.
  void NoteLate(const std::string& node);
  bool IsLate(const std::string& node) const;
  // UNAVAILABLE if the node's last ping has failed, and after this time. A call that has waited
  // since then should end.
  absl::Status CheckAnswering(const std::string& node, Clock::time_point since) const;

  std::shared_ptr<const cluster::NodeReport> Report(const std::string& node) const override;
  absl::Status Copy(const std::string& node, cluster::ShardKey key, const BackupConsumer& consume,
                    const Cancellation& cancellation) override;

 private:
  struct Ping;
  struct Link {
    cluster::NodeEntry entry;
    std::shared_ptr<grpc::Channel> channel;
    std::shared_ptr<const cluster::NodeReport> report;
    Ping* ping = nullptr;  // The one under way, which the queue owns.
    Clock::time_point next_ping;
    Clock::time_point reported;  // When the ping behind the report ended.
    Clock::time_point late_until;
  };

  void SendPings();
  void Receive(std::unique_ptr<Ping> ping);

  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  const std::unique_ptr<grpc::CompletionQueue> queue_;

  std::atomic<uint64_t> control_position_ = 0;

  mutable std::mutex mutex_;  // Guards the members below.
  mutable std::condition_variable reported_;
  std::string authorization_;
  std::map<std::string, Link> links_;

  std::unique_ptr<cluster::Repeater> thread_ = std::make_unique<cluster::Repeater>();
};

}  // namespace sixhop::server
