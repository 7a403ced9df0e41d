#include "core/cluster/peers.h"

#include <algorithm>
#include <tuple>

namespace sixhop::cluster {

const ReplicaReport& NodeReport::Of(ShardKey key) const {
  static const ReplicaReport unreported;
  const auto found = replicas.find(key);
  return found == replicas.end() ? unreported : found->second;
}

Holders::Holders(const Peers& peers, ShardKey key, const Placement& placement) {
  for (const std::string& node : placement.nodes) {
    const std::shared_ptr<const NodeReport> report = peers.Report(node);
    const ReplicaReport& replica = report->Of(key);
    all.push_back({node, report->up, replica.state, replica.position});
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const Holder& each) { return std::tuple(each.up, each.position); });
}

uint64_t Holders::lowest_position() const {
  return std::ranges::min_element(all, {}, &Holder::position)->position;
}

uint64_t Holders::highest_position() const {
  return std::ranges::max_element(all, {}, &Holder::position)->position;
}

}  // namespace sixhop::cluster
