#include "server/cluster/member.h"

#include <thread>

#include "server/cluster/gauges.h"
#include "server/cluster/services.h"
#include "server/logging.h"

namespace sixhop::server {
namespace {

// Kafka is often started together with its nodes.
constexpr std::chrono::seconds kMaxWaitForKafka{60};
constexpr std::chrono::milliseconds kKafkaRetryInterval{250};
// They mostly wait for other nodes.
constexpr size_t kMinReadWorkers = 128;

absl::Status WaitingForKafka(const std::function<absl::Status()>& attempt,
                             const Cancellation& cancellation) {
  const Clock::time_point limit = Clock::now() + kMaxWaitForKafka;
  for (bool first = true;; first = false) {
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || Clock::now() >= limit) return status;
    if (first) Log(LogLevel::kWarning, "waiting for Kafka: " + std::string(status.message()));
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    std::this_thread::sleep_for(kKafkaRetryInterval);
  }
}

}  // namespace

Member::Member(std::unique_ptr<Node> node, Cancellation cancellation)
    : node_(std::move(node)), cancellation_(std::move(cancellation)) {}

Member::~Member() = default;

absl::StatusOr<std::unique_ptr<Member>> Member::Open(Engine& engine,
                                                     std::unique_ptr<sixhop::Log> log,
                                                     const ClusterConfig& config,
                                                     const Cancellation& cancellation,
                                                     ServerOptions& options) {
  SIXHOP_ASSIGN_OR_RETURN(auto credentials, MakePeerCredentials(options.tls));
  SIXHOP_ASSIGN_OR_RETURN(auto control,
                          cluster::Control::Open(engine, *log, config.name, config.node_id));
  auto owner = std::make_unique<Node>(config.node_id, config.name, engine, std::move(log),
                                      std::move(control), std::move(credentials), options.room);
  Node& node = *owner;
  SIXHOP_RETURN_IF_ERROR(node.replicas.DropStrays(*node.control->map()));
  const bool is_new = node.control->map()->key.empty();
  node.control->Start([&node](const cluster::ClusterMap& map) {
    node.links.Update(map);
    node.replicas.Reconcile(map);
    node.RefreshFull();
  });
  const auto found = [&] { return node.control->Found(cancellation); };
  if (is_new) SIXHOP_RETURN_IF_ERROR(WaitingForKafka(found, cancellation));

  node.links.AwaitPings();
  if (node.links.Report(node.id())->up) {
    return absl::AlreadyExistsError("node " + Quote(node.id()) + " is running at " +
                                    node.control->map()->nodes.at(node.id()).address +
                                    "; give this one another --node-id");
  }
  node.keys.Replace({{node.control->map()->key}});
  options.peer_keys = &node.keys;
  options.gauges = [&node] { return ClusterGauges(node); };
  options.services = [services = RoutedServices(node)] { return services; };
  PoolLimits& reads = options.limits.reads;
  reads.max_threads = std::max(reads.max_threads, kMinReadWorkers);
  reads.max_brief_tasks = reads.max_threads;
  return std::unique_ptr<Member>(new Member(std::move(owner), cancellation));
}

absl::Status Member::Join(const std::string& address) {
  const bool has_joined = node_->control->map()->nodes.contains(node_->id());
  const auto join = [&] { return node_->janitor.Join(address); };
  const absl::Status status = has_joined ? join() : WaitingForKafka(join, cancellation_);
  // The janitor reports the others, and tries again.
  if (!has_joined || absl::IsFailedPrecondition(status)) SIXHOP_RETURN_IF_ERROR(status);
  node_->janitor.Start();
  node_->links.AwaitPings();
  if (const auto own = node_->links.Report(node_->id()); status.ok() && !own->up) {
    Log(LogLevel::kWarning, "the node cannot reach itself at " + address + ": " + own->problem +
                                "; check --advertise, and the names in the certificate");
  }
  return absl::OkStatus();
}

}  // namespace sixhop::server
