#include "server/cluster/links.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>

#include "server/backup_streams.h"
#include "server/cluster/peer_stream.h"
#include "server/cluster/reports.h"
#include "server/keys.h"
#include "server/logging.h"

namespace sixhop::server {
namespace {

using cluster::NodeReport;
using std::chrono::milliseconds;

constexpr milliseconds kPingInterval{250};
constexpr milliseconds kPingTimeout{2'000};
// How soon a node that has joined is pinged.
constexpr milliseconds kPollInterval{25};
constexpr milliseconds kLateFor{5'000};
constexpr int kFirstReconnectMs = 100;
constexpr int kMaxReconnectMs = 500;
constexpr int kMinResolveIntervalMs = 1'000;
// A connection to a machine that has vanished ends after twice this.
constexpr int kKeepaliveMs = 10'000;

std::shared_ptr<grpc::Channel> Connect(
    const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kMaxReconnectMs);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, kMinResolveIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
  // Or a new channel would inherit the back-off of the one that it replaces.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // The cluster's key must not go to a proxy that the environment names.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  return grpc::CreateCustomChannel("dns:///" + address, credentials, arguments);
}

std::shared_ptr<const NodeReport> Down(const NodeReport& last, std::string problem) {
  return std::make_shared<NodeReport>(NodeReport{false, std::move(problem), 0, last.replicas});
}

}  // namespace

struct Links::Ping {
  std::string node;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncResponseReader<peer::v1::PingResponse>> reader;
  peer::v1::PingResponse response;
  grpc::Status status;
};

std::string PeerMethod(const char* name) { return std::string("/") + kPeerService + '/' + name; }

absl::Status FromPeer(const grpc::Status& status) {
  if (status.error_code() == grpc::CANCELLED || status.error_code() == grpc::DEADLINE_EXCEEDED) {
    return absl::UnavailableError("it does not answer");
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

Links::Links(std::shared_ptr<grpc::ChannelCredentials> credentials)
    : credentials_(std::move(credentials)), queue_(std::make_unique<grpc::CompletionQueue>()) {
  thread_->Start([this] {
    SendPings();
    void* tag = nullptr;
    bool ok = false;
    if (queue_->AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kPollInterval) ==
        grpc::CompletionQueue::GOT_EVENT) {
      Receive(std::unique_ptr<Ping>(static_cast<Ping*>(tag)));
    }
    return milliseconds(0);
  });
}

Links::~Links() {
  thread_.reset();
  for (const auto& [node, link] : links_) {
    if (link.ping != nullptr) link.ping->context.TryCancel();
  }
  queue_->Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) delete static_cast<Ping*>(tag);
}

void Links::Update(const cluster::ClusterMap& map) {
  const std::lock_guard lock(mutex_);
  authorization_ = "Bearer " + map.key;
  for (const auto& [node, entry] : map.nodes) {
    Link& link = links_[node];
    // SendPings may have given up on it while it was retired.
    if (std::exchange(link.entry.state, entry.state) != entry.state) link.next_ping = {};
    if (link.channel && link.entry.run == entry.run) continue;
    if (link.ping != nullptr) link.ping->context.TryCancel();
    link = {entry, Connect(entry.address, credentials_),
            Down(link.report ? *link.report : NodeReport(), "it has just joined")};
  }
}

void Links::SendPings() {
  const std::lock_guard lock(mutex_);
  for (auto& [node, link] : links_) {
    if (link.ping != nullptr || Clock::now() < link.next_ping) continue;
    // Whoever gets its address next must not be sent the cluster's key.
    if (link.entry.state == cluster::NodeState::kRetired && !link.report->up &&
        link.reported != Clock::time_point()) {
      // A new channel stays idle, where the old one would go on connecting.
      link.channel = Connect(link.entry.address, credentials_);
      link.next_ping = Clock::time_point::max();
      continue;
    }
    link.next_ping = Clock::now() + kPingInterval;
    Ping* ping = link.ping = new Ping{node};
    ping->context.AddMetadata(std::string(kKeyHeader), authorization_);
    ping->context.set_deadline(std::chrono::system_clock::now() + kPingTimeout);
    ping->reader =
        grpc::TemplatedGenericStub<peer::v1::PingRequest, peer::v1::PingResponse>(link.channel)
            .PrepareUnaryCall(&ping->context, PeerMethod("Ping"), {}, queue_.get());
    ping->reader->StartCall();
    ping->reader->Finish(&ping->response, &ping->status, ping);
  }
}

void Links::Receive(std::unique_ptr<Ping> ping) {
  absl::Status status = FromPeer(ping->status);
  if (status.ok() && ping->response.node() != ping->node) {
    status = absl::UnavailableError("node " + Quote(ping->response.node()) + " has its address");
  }
  if (status.ok()) control_position_ = std::max(control_position(), ping->response.control());
  const auto answer = std::make_shared<const NodeReport>(ReadReport(ping->response));
  std::unique_lock lock(mutex_);
  Link& link = links_.at(ping->node);
  if (link.ping != ping.get()) return;  // The node has joined again meanwhile.
  const bool went_down = link.report->up && !status.ok();
  link.ping = nullptr;
  link.report = status.ok() ? answer : Down(*link.report, std::string(status.message()));
  link.reported = Clock::now();
  reported_.notify_all();
  lock.unlock();
  if (went_down) {
    Log(LogLevel::kWarning,
        "node " + Quote(ping->node) + " is down: " + std::string(status.message()));
  }
}

void Links::AwaitPings() const {
  std::unique_lock lock(mutex_);
  reported_.wait(lock, [&] {
    return std::ranges::all_of(
        links_, [](const auto& each) { return each.second.reported != Clock::time_point(); });
  });
}

std::shared_ptr<grpc::Channel> Links::Prepare(const std::string& node,
                                              grpc::ClientContext& context) const {
  const std::lock_guard lock(mutex_);
  context.AddMetadata(std::string(kKeyHeader), authorization_);
  return links_.at(node).channel;
}

void Links::NoteLate(const std::string& node) {
  const std::lock_guard lock(mutex_);
  links_.at(node).late_until = Clock::now() + kLateFor;
}

bool Links::IsLate(const std::string& node) const {
  const std::lock_guard lock(mutex_);
  return Clock::now() < links_.at(node).late_until;
}

absl::Status Links::CheckAnswering(const std::string& node, Clock::time_point since) const {
  const std::lock_guard lock(mutex_);
  const Link& link = links_.at(node);
  if (link.report->up || link.reported <= since) return absl::OkStatus();
  return absl::UnavailableError(link.report->problem);
}

std::shared_ptr<const NodeReport> Links::Report(const std::string& node) const {
  const std::lock_guard lock(mutex_);
  const auto found = links_.find(node);
  return found == links_.end() ? Down({}, "it has not joined") : found->second.report;
}

absl::Status Links::Copy(const std::string& node, cluster::ShardKey key,
                         const BackupConsumer& consume, const Cancellation& cancellation) {
  v1::BackupRequest request;
  request.set_collection(cluster::TopicOf(key.collection));
  Errand errand = {.attempts = {{node}, Effort::kOnce}, .request = &request};
  errand.call.set_method("sixhop.v1.AdminService/Backup");
  AddBinding(errand.call, request.collection(), key, {});
  PeerStream stream(*this, std::move(errand), cancellation);
  v1::BackupResponse response;
  return consume(SourceOf(stream, response));
}

}  // namespace sixhop::server
