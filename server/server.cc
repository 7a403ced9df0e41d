#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>

#include "absl/synchronization/mutex.h"

#include "core/base/thread_pool.h"
#include "core/model/limits.h"
#include "server/health.h"

namespace sixhop::server {
namespace {

// Writers mostly wait, and all that wait together share one sync.
constexpr size_t kWriteWorkers = 64;
// More than the cores, so that a few long scans leave room for a Get.
constexpr size_t kReadWorkersPerCore = 4;
constexpr size_t kMinReadWorkers = 16;
// The engine makes one catalog change at a time.
constexpr size_t kCatalogWorkers = 2;
// Health and reflection take a thread for each open call.
constexpr int kMaxHealthAndReflectionThreads = 512;
constexpr int kMinClientPingIntervalMs = 5'000;
// After the drain, for the last replies to leave. An idle client never answers gRPC's goodbye, so
// gRPC's own drain would always take its whole time.
constexpr std::chrono::milliseconds kGoodbyeTimeout{100};

void Configure(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxHealthAndReflectionThreads));
  // Or a second server would bind the same port and take half the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // It sets a timer for every call. Calls check their own deadlines, and clients cancel at theirs.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 0);
}

}  // namespace

DispatchLimits LimitsForCores(size_t cores) {
  if (cores == 0) cores = UsableCores();
  return {.network_threads = cores,
          .reads = {.max_threads = std::max(kMinReadWorkers, kReadWorkersPerCore * cores)},
          .writes = {.max_threads = kWriteWorkers},
          .catalog = {.max_threads = kCatalogWorkers}};
}

struct Server::Parts {
  ServerOptions options;
  std::unique_ptr<Health> health;
  std::unique_ptr<Dispatcher> dispatcher;
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Engine& engine,
                                                      const ServerOptions& options) {
  // Debian's Abseil would search a graph of locks each time that gRPC takes one.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  int port = 0;
  builder.AddListeningPort(options.listen.ToString(), grpc::InsecureServerCredentials(), &port);

  std::vector<Service> services = {CollectionService(), PointService(), SearchService()};
  std::vector<std::string> names(services.size());
  std::ranges::transform(services, names.begin(), &Service::name);
  auto parts = std::make_unique<Parts>(Parts{options, std::make_unique<Health>(std::move(names))});
  builder.RegisterService(parts->health->service());
  parts->dispatcher =
      std::make_unique<Dispatcher>(engine, std::move(services), options.limits, builder);

  parts->grpc = builder.BuildAndStart();
  if (!parts->grpc) {
    return absl::UnavailableError("cannot bind " + options.listen.ToString() +
                                  "; if it is in use, stop that program or choose another port");
  }
  parts->options.listen.port = port;
  parts->dispatcher->Start();
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::~Server() {
  parts_->health->Stop();
  parts_->dispatcher->Drain(std::chrono::steady_clock::now() + parts_->options.drain_timeout);
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + kGoodbyeTimeout);
  parts_->dispatcher->Join();
}

const ListenAddress& Server::address() const { return parts_->options.listen; }

}  // namespace sixhop::server
