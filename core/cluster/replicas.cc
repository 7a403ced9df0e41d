#include "core/cluster/replicas.h"

#include <limits>
#include <set>

namespace sixhop::cluster {

void Replicas::RequestStop() {
  for (const auto& [key, replica] : all()) replica->RequestStop();
}

absl::Status Replicas::DropStrays(const ClusterMap& map) {
  std::set<std::string> own;
  map.ForEachShard([&](ShardKey key, const CollectionEntry& entry, const Placement& placement) {
    if (placement.Has(node_.id)) own.insert(LocalName(key, entry.config.name));
  });
  for (const CollectionInfo& info : node_.engine.List("", std::numeric_limits<size_t>::max())) {
    if (!own.contains(info.config.name))
      SIXHOP_RETURN_IF_ERROR(node_.engine.Drop(info.config.name));
  }
  return absl::OkStatus();
}

void Replicas::Reconcile(const ClusterMap& map) {
  All next = all();
  // One that has only been stopped stays, or it would be started again below.
  std::erase_if(
      next, [](const auto& each) { return each.second->discarded() && each.second->finished(); });
  for (const auto& [key, replica] : next) {
    const Placement* placement = map.Find(key);
    if (placement == nullptr || !placement->Has(node_.id)) replica->Discard();
  }
  map.ForEachShard([&](ShardKey key, const CollectionEntry& entry, const Placement& placement) {
    if (!placement.Has(node_.id)) return;
    // One that comes back waits until its old copy has been deleted.
    std::shared_ptr<Replica>& replica = next[key];
    if (!replica) replica = std::make_shared<Replica>(node_, key, entry);
    if (!replica->discarded()) replica->Update(entry);
  });
  const std::lock_guard lock(mutex_);
  all_.swap(next);
}

std::shared_ptr<const Replica> Replicas::Find(ShardKey key) const {
  const std::lock_guard lock(mutex_);
  const auto found = all_.find(key);
  return found == all_.end() || found->second->discarded() ? nullptr : found->second;
}

NodeReport Replicas::Report() const {
  NodeReport report;
  for (const auto& [key, replica] : all()) {
    if (replica->discarded()) continue;
    report.replicas[key] = replica->Report();
    report.memory_bytes += replica->memory_bytes();
  }
  return report;
}

Replicas::All Replicas::all() const {
  const std::lock_guard lock(mutex_);
  return all_;
}

}  // namespace sixhop::cluster
