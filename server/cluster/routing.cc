#include "server/cluster/routing.h"

#include <algorithm>

#include "server/cluster/fan_out.h"

namespace sixhop::server {

namespace {

// Reports differ in age, so a replica that keeps up may seem to be this far behind.
constexpr uint64_t kMaxLagRecords = 4'096;

}  // namespace

absl::Status Routing::Begin(const Names& names, Access access) {
  SIXHOP_ASSIGN_OR_RETURN(token_, cluster::Token::Parse(call.Header(kTokenHeader)));
  if (!names.empty()) call.notes().name = names.front();
  map_ = node.control->map();
  const bool reads = access == Access::kRead;
  const uint64_t needed = std::max(token_.control, node.links.control_position());
  const bool is_known = !names.empty() && map_->position >= needed &&
                        std::ranges::all_of(names, [&](auto name) { return HasEntry(name); });
  replies_ = !reads || !is_known;
  if (replies_) {
    // A read does not wait out a timeout for a Kafka that is known to be down.
    absl::Status status = reads ? node.control->problem() : absl::OkStatus();
    if (status.ok()) status = node.control->Sync(call.cancellation).status();
    SIXHOP_RETURN_IF_ERROR(call.cancellation.Check());
    map_ = node.control->map();
    reaches_log_ = status.ok();
    if (!reads) SIXHOP_RETURN_IF_ERROR(Annotate(status, "nothing was changed"));
    // The calls that name no collection go on, so that an operator can see what is wrong.
    if (map_->position < needed && !names.empty() && !status.ok()) {
      return absl::UnavailableError("this node has missed changes to the cluster; call another: " +
                                    std::string(status.message()));
    }
  }
  for (const std::string_view name : names) {
    if (!call.grant.limited()) break;
    const absl::StatusOr<uint64_t> id = map_->table.Find(name);
    SIXHOP_RETURN_IF_ERROR(
        call.grant.Check(id.ok() ? map_->collections.at(*id).config.name : name, name));
  }
  return absl::OkStatus();
}

void Routing::End() {
  if (!replies_) return;
  reply_.control = map_->position;
  call.notes().token = reply_.ToString();
}

bool Routing::HasEntry(std::string_view name) const {
  const auto entry = token_.positions.find(map_->table.Find(name).value_or(0));
  return entry != token_.positions.end() &&
         entry->second.size() == map_->collections.at(entry->first).shards.size();
}

absl::StatusOr<Target> Routing::Find(std::string_view name) const {
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t id, map_->table.Find(name));
  Target target = TargetOf(id, name);
  if (HasEntry(name)) {
    const std::vector<uint64_t>& seen = token_.positions.at(id);
    for (uint32_t shard = 0; shard < target.shards(); ++shard) {
      target.freshness[shard].needed = std::max(target.freshness[shard].needed, seen[shard]);
    }
    target.unsure = absl::OkStatus();
  } else if (reaches_log_) {
    const auto ends = node.log->Ends(cluster::TopicOf(id), target.shards(), cluster::kEndsTimeout);
    target.unsure = ends.status();
    for (uint32_t shard = 0; ends.ok() && shard < target.shards(); ++shard) {
      target.freshness[shard].wanted = (*ends)[shard];
    }
  }
  return target;
}

Target Routing::TargetOf(cluster::CollectionId id, std::string_view name) const {
  Target target = {name, id, &map_->collections.at(id)};
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    target.freshness.push_back({.needed = HoldersOf(target, shard).highest_position()});
  }
  return target;
}

cluster::Holders Routing::HoldersOf(const Target& target, uint32_t shard) const {
  return {node.links, target.key(shard), target.placement(shard)};
}

bool Routing::MayWaitOutOutage() const {
  if (!outage_slot_) outage_slot_ = node.outage_waits.TryTake();
  return outage_slot_ != nullptr;
}

absl::Status Routing::Change(const std::function<absl::Status(cluster::ClusterMap&)>& edit) {
  SIXHOP_ASSIGN_OR_RETURN(map_, node.control->Change(edit, call.cancellation));
  std::vector<Errand> errands;
  for (const auto& [id, entry] : map_->nodes) {
    if (!node.links.Report(id)->up || node.links.IsLate(id)) continue;
    errands.push_back({.attempts = {{id}, Effort::kBrief}});
    errands.back().call.set_control(map_->position);
  }
  FanOut(node, call, errands);
  return absl::OkStatus();
}

Errand Routing::Ask(const Target& target, uint32_t shard, const Message* request,
                    Message* response) const {
  // Takes turns, so that the replicas share the work.
  thread_local size_t turn = 0;
  std::vector<cluster::Holders::Holder> holders = HoldersOf(target, shard).all;
  const uint64_t furthest = holders.front().position;
  const bool is_down = !holders.front().up;
  const auto others = std::ranges::stable_partition(holders, [&](const auto& holder) {
    return holder.up && holder.state == cluster::ReplicaState::kFollowing &&
           holder.position + kMaxLagRecords >= furthest && !node.links.IsLate(holder.node);
  });
  if (const std::span good(holders.begin(), others.begin()); !good.empty()) {
    const auto own = std::ranges::find(good, node.id(), &cluster::Holders::Holder::node);
    std::ranges::rotate(good, own != good.end() ? own : good.begin() + ++turn % good.size());
  }
  std::vector<std::string> nodes;
  nodes.reserve(holders.size());
  for (cluster::Holders::Holder& holder : holders) nodes.push_back(std::move(holder.node));
  Errand errand = {{std::move(nodes), Effort::kPatient}, request, response};
  if (is_down && !MayWaitOutOutage()) errand.status = absl::UnavailableError("it is down");
  errand.call.set_method(method_);
  errand.call.set_control(map_->position);
  AddBinding(errand.call, target.name, target.key(shard), target.freshness[shard]);
  return errand;
}

void Routing::MakeOptional(Errand& errand) const {
  errand.attempts.set_effort(Effort::kEach);
  // Those that are up come first.
  if (!node.links.Report(errand.attempts.node())->up) {
    errand.status = absl::UnavailableError("it is down");
  }
}

void Routing::Run(const Target& target, std::span<Errand> errands) {
  FanOut(node, call, errands);
  if (!replies_) return;
  std::vector<uint64_t>& positions = Positions(target);
  for (const Errand& errand : errands) {
    // It may be less than was wanted, and the next call must not need what no replica has.
    if (errand.status.ok()) positions[errand.call.bindings(0).shard()] = errand.position;
  }
}

absl::Status Routing::RunAll(const Target& target, std::span<Errand> errands) {
  Run(target, errands);
  SIXHOP_RETURN_IF_ERROR(call.cancellation.Check());
  for (const Errand& errand : errands) SIXHOP_RETURN_IF_ERROR(Explain(errand));
  return absl::OkStatus();
}

std::vector<uint64_t>& Routing::Positions(const Target& target) {
  if (!target.unsure.ok()) {
    unsent_.resize(target.shards());
    return unsent_;
  }
  std::vector<uint64_t>& positions = reply_.positions[target.id];
  while (positions.size() < target.shards()) {
    const cluster::Freshness& freshness = target.freshness[positions.size()];
    positions.push_back(std::max(freshness.needed, freshness.wanted));
  }
  return positions;
}

}  // namespace sixhop::server
