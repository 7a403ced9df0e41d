#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>

#include "absl/synchronization/mutex.h"
#include "core/model/limits.h"
#include "server/health.h"
#include "server/key_check.h"
#include "server/metrics.h"

namespace sixhop::server {
namespace {

// gRPC's share of the memory budget. It reads a whole request before anyone sees its size, and past
// its share it ends calls.
constexpr uint64_t kBudgetPerNetworkByte = 4;
constexpr uint64_t kMinNetworkBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxNetworkBytes = uint64_t{4} << 30;
// Health and reflection take a thread for each open call.
constexpr int kMaxHealthAndReflectionThreads = 512;
constexpr int kMinClientPingIntervalMs = 5'000;
// After the drain, for the last replies to leave. An idle client never answers gRPC's goodbye, so
// gRPC's own drain would always take its whole time.
constexpr std::chrono::milliseconds kGoodbyeTimeout{100};

void Configure(uint64_t memory_budget_bytes, grpc::ServerBuilder& builder) {
  const uint64_t network_bytes = memory_budget_bytes == 0
                                     ? kMaxNetworkBytes
                                     : std::clamp(memory_budget_bytes / kBudgetPerNetworkByte,
                                                  kMinNetworkBytes, kMaxNetworkBytes);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(network_bytes).SetMaxThreads(kMaxHealthAndReflectionThreads));
  // Or a second server would bind the same port and take half the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // It sets a timer for every call. Calls check their own deadlines, and clients cancel at theirs.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 0);
  // Exchange inflates requests, within the limit. Replies are never compressed.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_COMPRESSION, 0);
}

}  // namespace

struct Server::Parts {
  ServerOptions options;
  std::unique_ptr<Health> health;
  std::unique_ptr<Dispatcher> dispatcher;
  std::unique_ptr<grpc::Server> grpc;
  std::unique_ptr<Metrics> metrics;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Engine& engine,
                                                      const ServerOptions& options) {
  // Debian's Abseil would search a graph of locks each time that gRPC takes one.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(options.room.memory_budget_bytes, builder);
  if (options.keys != nullptr) RequireKeys(*options.keys, builder);
  SIXHOP_ASSIGN_OR_RETURN(const auto credentials, MakeCredentials(options.tls));
  int port = 0;
  builder.AddListeningPort(options.listen.ToString(), credentials, &port);

  std::vector<Service> services = options.services();
  std::vector<std::string> names(services.size());
  std::ranges::transform(services, names.begin(), &Service::name);
  auto parts = std::make_unique<Parts>(
      Parts{options, std::make_unique<Health>(std::move(names), options.keys)});
  builder.RegisterService(parts->health->service());
  parts->dispatcher =
      std::make_unique<Dispatcher>(engine, std::move(services), parts->options, builder);

  parts->grpc = builder.BuildAndStart();
  if (!parts->grpc) return options.listen.CannotBind();
  parts->options.listen.port = port;
  parts->dispatcher->Start(*parts->grpc);
  std::unique_ptr<Server> server(new Server(std::move(parts)));
  if (Parts& started = *server->parts_; options.metrics_listen) {
    SIXHOP_ASSIGN_OR_RETURN(started.metrics,
                            Metrics::Start(engine, *started.dispatcher, started.options));
    started.options.metrics_listen = started.metrics->address();
  }
  return server;
}

Server::~Server() {
  parts_->health->Stop();
  parts_->dispatcher->Drain(std::chrono::steady_clock::now() + parts_->options.drain_timeout);
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + kGoodbyeTimeout);
  parts_->dispatcher->Join();
}

DispatchStatistics Server::Statistics() const { return parts_->dispatcher->Statistics(); }

const ListenAddress& Server::address() const { return parts_->options.listen; }

const std::optional<ListenAddress>& Server::metrics_address() const {
  return parts_->options.metrics_listen;
}

}  // namespace sixhop::server
