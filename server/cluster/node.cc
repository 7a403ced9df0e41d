#include "server/cluster/node.h"

#include "server/logging.h"

namespace sixhop::server {
namespace {

constexpr uint64_t kBudgetPerSpareByte = 8;

RoomLimits Widened(RoomLimits limits) {
  limits.memory_budget_bytes += limits.memory_budget_bytes / kBudgetPerSpareByte;
  limits.min_free_disk_bytes /= 2;
  return limits;
}

}  // namespace

Node::Node(std::string id, std::string topic_prefix, Engine& engine,
           std::unique_ptr<sixhop::Log> log, std::unique_ptr<cluster::Control> control,
           std::shared_ptr<grpc::ChannelCredentials> credentials, const RoomLimits& limits)
    : topic_prefix(std::move(topic_prefix)),
      memory_budget_bytes(limits.memory_budget_bytes),
      log(std::move(log)),
      links(std::move(credentials)),
      room(limits),
      hard_room(Widened(limits)),
      context{std::move(id),
              engine,
              *this->log,
              links,
              [this] { return hard_room.Check(0); },
              [](const absl::Status& problem) {
                Log(LogLevel::kWarning, "cluster: " + std::string(problem.message()));
              }},
      replicas(context),
      control(std::move(control)),
      janitor(context, *this->control, replicas) {}

void Node::RefreshFull() {
  const absl::Status status = room.Check(0);
  const std::lock_guard lock(full_mutex);
  last_full = status;
}

absl::Status Node::full() const {
  const std::lock_guard lock(full_mutex);
  return last_full;
}

// So that their threads end side by side.
Node::~Node() {
  janitor.RequestStop();
  control->RequestStop();
  replicas.RequestStop();
}

}  // namespace sixhop::server
