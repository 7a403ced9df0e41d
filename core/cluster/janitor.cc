#include "core/cluster/janitor.h"

#include <algorithm>

#include "core/cluster/placement.h"

namespace sixhop::cluster {
namespace {

constexpr std::chrono::milliseconds kStepInterval{250};
constexpr std::chrono::seconds kTrimInterval{5};
// A new replica that reaches the log's end this quickly keeps up with it.
constexpr std::chrono::milliseconds kMaxCatchUp{500};

}  // namespace

absl::Status MarkRewound(Control& control, ShardKey key, const Cancellation& cancellation) {
  const auto mark = [&](ClusterMap& map) {
    if (map.Find(key) != nullptr) map.collections[key.collection].shards[key.shard].rewound = true;
    return absl::OkStatus();
  };
  return control.Change(mark, cancellation).status();
}

void Janitor::Start() {
  next_trim_ = Clock::now() + kTrimInterval;
  thread_.Start([this] {
    const absl::Status problem = Step();
    const bool is_new = std::exchange(problem_, problem).code() != problem.code();
    if (is_new && !problem.ok() && !absl::IsCancelled(problem)) node_.on_problem(problem);
    return kStepInterval;
  });
}

void Janitor::SetFilling(CollectionId id, bool filling) {
  const std::lock_guard lock(mutex_);
  if (filling) {
    filling_.insert(id);
  } else {
    filling_.erase(id);
  }
}

absl::Status Janitor::Change(const std::function<void(ClusterMap&)>& edit) {
  const auto own_edit = [&](ClusterMap& map) {
    if (joined_ && map.nodes[node_.id].run != run_) return absl::CancelledError();
    edit(map);
    return absl::OkStatus();
  };
  return control_.Change(own_edit, thread_.stopping()).status();
}

absl::Status Janitor::Join(std::string address) {
  address_ = std::move(address);
  SIXHOP_RETURN_IF_ERROR(control_.Sync(thread_.stopping()).status());
  SIXHOP_RETURN_IF_ERROR(control_.CheckTopic());
  SIXHOP_RETURN_IF_ERROR(Change([&](ClusterMap& map) {
    map.nodes[node_.id].address = address_;
    map.nodes[node_.id].run = run_;
  }));
  joined_ = true;
  return absl::OkStatus();
}

absl::Status Janitor::Step() {
  if (!joined_) return Join(address_);
  // This also tells the node's reads whether Kafka is up.
  SIXHOP_ASSIGN_OR_RETURN(const Control::MapPointer map, control_.Sync(thread_.stopping()));
  if (map->nodes.at(node_.id).run != run_) {
    return absl::AlreadyExistsError("another server has joined as node " + Quote(node_.id) +
                                    "; stop one of the two");
  }
  const bool trims = Clock::now() >= next_trim_;
  if (trims) next_trim_ = Clock::now() + kTrimInterval;
  std::erase_if(trimmed_, [&](const auto& each) { return map->Find(each.first) == nullptr; });
  absl::Status status;
  map->ForEachShard([&](ShardKey key, const CollectionEntry& entry, const Placement& placement) {
    if (!control_.problem().ok()) return;
    const absl::Status tended = Tend(key, placement, trims);
    // If Kafka has gone, each further shard would wait out a timeout of its own.
    if (absl::IsUnavailable(tended)) control_.Sync(thread_.stopping()).IgnoreError();
    // The collection may have been dropped meanwhile. If not, its replicas report the missing log.
    if (!tended.ok() && !absl::IsNotFound(tended)) {
      status.Update(Annotate(tended, ShardName(entry.config.name, key.shard)));
    }
  });
  status.Update(ClearAway(*map));
  return status;
}

absl::Status Janitor::Tend(ShardKey key, const Placement& placement, bool trims) {
  const std::shared_ptr<const Replica> replica = replicas_.Find(key);
  if (!replica || !placement.Has(node_.id) || placement.rewound) return absl::OkStatus();
  SIXHOP_RETURN_IF_ERROR(thread_.stopping().Check());
  const absl::Status problem = replica->problem();
  if (IsRewound(problem)) return MarkRewound(control_, key, thread_.stopping());
  if (IsShortened(problem)) return CheckEnd(key, replica->Report().position);
  if (replica->Report().state != ReplicaState::kFollowing) return absl::OkStatus();
  if (placement.move && placement.move->to == node_.id) {
    SIXHOP_ASSIGN_OR_RETURN(const uint64_t end, node_.log.End(PartitionOf(key), kEndsTimeout));
    const uint64_t needed = std::max(end, Holders(node_.peers, key, placement).highest_position());
    if (replica->Await({needed}, Clock::now() + kMaxCatchUp, false, absl::OkStatus()).ok()) {
      return Change([&](ClusterMap& map) {
        // The move may have been called off and begun again, without this copy.
        if (!replica->discarded()) FinishMove(map, key, node_.id);
      });
    }
  }
  return trims && IsFirstUp(placement.nodes) ? Trim(key, placement) : absl::OkStatus();
}

absl::Status Janitor::CheckEnd(ShardKey key, uint64_t position) {
  const uint64_t floor = std::max<uint64_t>(position, 1);
  const std::string checkpoint = EncodeRecord(floor, NewRequestId(), {});
  const LogEntry entry = {PartitionOf(key), checkpoint};
  const auto offsets = node_.log.Append({&entry, 1}, thread_.stopping());
  SIXHOP_RETURN_IF_ERROR(offsets.front().status());
  return *offsets.front() < floor ? MarkRewound(control_, key, thread_.stopping())
                                  : absl::OkStatus();
}

absl::Status Janitor::Trim(ShardKey key, const Placement& placement) {
  // A replica's last record stays, for it to check the log by.
  const uint64_t position = Holders(node_.peers, key, placement).lowest_position();
  if (position <= trimmed_[key] + 1) return absl::OkStatus();
  SIXHOP_RETURN_IF_ERROR(node_.log.Trim(PartitionOf(key), position - 1));
  trimmed_[key] = position - 1;
  return absl::OkStatus();
}

absl::Status Janitor::ClearAway(const ClusterMap& map) {
  std::vector<std::string> nodes;
  nodes.reserve(map.nodes.size());
  for (const auto& [node, entry] : map.nodes) nodes.push_back(node);
  const bool deletes = IsFirstUp(nodes);
  std::vector<CollectionId> abandoned;
  std::vector<CollectionId> deleted;
  for (const auto& [id, entry] : map.collections) {
    if (IsAbandoned(map, id)) abandoned.push_back(id);
    if (entry.stage != Stage::kDropped || !deletes) continue;
    SIXHOP_RETURN_IF_ERROR(thread_.stopping().Check());
    SIXHOP_RETURN_IF_ERROR(node_.log.DeleteTopic(TopicOf(id)));
    deleted.push_back(id);
  }
  if (abandoned.empty() && deleted.empty()) return absl::OkStatus();
  return Change([&](ClusterMap& next) {
    for (const CollectionId id : deleted) next.collections.erase(id);
    for (const CollectionId id : abandoned) {
      if (IsAbandoned(next, id)) next.Drop(id);
    }
    FinishRetirements(next);
  });
}

bool Janitor::IsAbandoned(const ClusterMap& map, CollectionId id) const {
  const auto found = map.collections.find(id);
  if (found == map.collections.end() || found->second.stage != Stage::kFilling) return false;
  if (const std::lock_guard lock(mutex_); found->second.filler == run_) {
    return !filling_.contains(id);
  }
  return std::ranges::none_of(map.nodes, [&](const auto& node) {
    return node.second.run == found->second.filler &&
           (node.second.state == NodeState::kActive || node_.peers.Report(node.first)->up);
  });
}

bool Janitor::IsFirstUp(const std::vector<std::string>& nodes) const {
  return *std::ranges::find_if(nodes, [&](const std::string& node) {
    return node == node_.id || node_.peers.Report(node)->up;
  }) == node_.id;
}

}  // namespace sixhop::cluster
