#include "server/cluster/gauges.h"

#include <algorithm>

namespace sixhop::server {

std::vector<Gauge> ClusterGauges(const Node& node) {
  std::vector<Gauge> gauges = {{"cluster_kafka_up", "1 if the node can follow the control topic.",
                                node.control->problem().ok() ? 1.0 : 0.0}};
  const cluster::Control::MapPointer map = node.control->map();
  for (const auto& [id, entry] : map->nodes) {
    if (entry.state == cluster::NodeState::kRetired) continue;
    gauges.push_back({"cluster_node_up",
                      "1 if that node answers this one.",
                      node.links.Report(id)->up ? 1.0 : 0.0,
                      {{"node", id}}});
  }
  const cluster::NodeReport own = node.replicas.Report();
  map->ForEachShard([&](cluster::ShardKey key, const auto& entry, const auto& placement) {
    if (!placement.Has(node.id())) return;
    const cluster::ReplicaReport& replica = own.Of(key);
    const uint64_t furthest =
        std::max(replica.position, cluster::Holders(node.links, key, placement).highest_position());
    const std::string name = cluster::LocalName(key, entry.config.name);
    gauges.push_back({"replica_following",
                      "1 if it applies the log, 0 if it loads or is stalled.",
                      replica.state == cluster::ReplicaState::kFollowing ? 1.0 : 0.0,
                      {{"collection", name}}});
    gauges.push_back({"replica_lag_records",
                      "Records that it is behind the furthest replica.",
                      static_cast<double>(furthest - replica.position),
                      {{"collection", name}}});
  });
  return gauges;
}

}  // namespace sixhop::server
