#include "server/cluster/catalog.h"

#include <cmath>
#include <deque>
#include <set>

#include "core/cluster/placement.h"
#include "core/model/validate.h"
#include "server/cluster/logged_write.h"
#include "server/collections.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

absl::Status MakeTopic(const Routing& routing, cluster::CollectionId id, uint32_t shards) {
  SIXHOP_RETURN_IF_ERROR(routing.node.log->CreateTopic(cluster::TopicOf(id), shards));
  // Every later record has a floor above this one, so a topic that is made again is never followed.
  const std::string first = cluster::EncodeRecord(0, cluster::NewRequestId(), {});
  std::vector<LogEntry> entries;
  entries.reserve(shards);
  for (uint32_t shard = 0; shard < shards; ++shard) {
    entries.push_back({cluster::PartitionOf({id, shard}), first});
  }
  for (const auto& offset : routing.node.log->Append(entries, routing.call.cancellation)) {
    SIXHOP_RETURN_IF_ERROR(offset.status());
  }
  return absl::OkStatus();
}

void AddHistogram(const v1::Histogram& part, v1::Histogram& out) {
  *out.mutable_upper_bounds() = part.upper_bounds();
  out.mutable_counts()->Resize(part.counts_size(), 0);
  for (int i = 0; i < part.counts_size(); ++i) out.set_counts(i, out.counts(i) + part.counts(i));
  out.set_sum(out.sum() + part.sum());
}

void AddSearches(const v1::SearchStatistics& part, v1::SearchStatistics& out) {
  for (const auto& [plan, count] : part.plan_counts()) (*out.mutable_plan_counts())[plan] += count;
  AddHistogram(part.distance_counts(), *out.mutable_distance_counts());
  AddHistogram(part.relative_contrast(), *out.mutable_relative_contrast());
  out.set_audited_count(out.audited_count() + part.audited_count());
  if (!part.has_measured_recall()) return;
  const double share = out.has_measured_recall() ? static_cast<double>(part.audited_count()) /
                                                       static_cast<double>(out.audited_count())
                                                 : 1;
  out.set_measured_recall(std::lerp(out.measured_recall(), part.measured_recall(), share));
  out.set_audited_target_recall(
      std::lerp(out.audited_target_recall(), part.audited_target_recall(), share));
}

// What the replicas of one shard have said.
struct ShardAnswers {
  const Errand* best = nullptr;  // The furthest that has answered.
  bool loading = false;
  absl::Status error;
};

const v1::Collection& InfoOf(const Errand& errand) {
  return static_cast<const v1::CollectionServiceGetResponse&>(*errand.response).collection();
}

void Note(const Errand& errand, ShardAnswers& shard, v1::Collection& out) {
  if (absl::IsAborted(errand.status)) {
    shard.loading = true;
    out.set_indexed(false);
  } else if (!errand.status.ok()) {
    shard.error.Update(Explain(errand));
  } else {
    const v1::Collection& info = InfoOf(errand);
    if (shard.best == nullptr || errand.position > shard.best->position) shard.best = &errand;
    out.set_indexed(out.indexed() && info.indexed());
    out.set_memory_bytes(out.memory_bytes() + info.memory_bytes());
    AddSearches(info.searches(), *out.mutable_searches());
    out.mutable_indexed_fields()->MergeFrom(info.indexed_fields());
  }
}

void AddShard(const ShardAnswers& shard, v1::Collection& out) {
  if (shard.best != nullptr) {
    const v1::Collection& info = InfoOf(*shard.best);
    out.set_point_count(out.point_count() + info.point_count());
    out.set_vector_count(out.vector_count() + info.vector_count());
    out.set_pending_count(out.pending_count() + info.pending_count());
    return;
  }
  out.set_indexed(false);
  if (out.state() == v1::COLLECTION_STATE_FAILED) return;
  out.set_state(shard.loading ? v1::COLLECTION_STATE_LOADING : v1::COLLECTION_STATE_FAILED);
  if (!shard.loading) out.set_error(StatusText(shard.error));
}

}  // namespace

absl::Status MakeCollection(Routing& routing, cluster::CollectionId id,
                            const CollectionConfig& config, const Layout& layout,
                            cluster::Stage stage) {
  SIXHOP_RETURN_IF_ERROR(ValidateConfig(config));
  Node& node = routing.node;
  node.links.AwaitPings();
  const auto add = [&](cluster::ClusterMap& map) {
    SIXHOP_RETURN_IF_ERROR(cluster::AddCollection(map, node.links, id, config, layout));
    map.collections[id].stage = stage;
    if (stage == cluster::Stage::kFilling) map.collections[id].filler = node.janitor.run();
    return absl::OkStatus();
  };
  cluster::ClusterMap trial = routing.map();
  SIXHOP_RETURN_IF_ERROR(add(trial));

  const absl::Status made = MakeTopic(routing, id, layout.shards);
  const absl::Status entered = made.ok() ? routing.Change(add) : made;
  if (!entered.ok() && !cluster::MayYetChange(entered)) {
    node.log->DeleteTopic(cluster::TopicOf(id)).IgnoreError();
  }
  if (absl::IsNotFound(made)) return absl::UnavailableError(made.message());
  SIXHOP_RETURN_IF_ERROR(entered);

  if (routing.map().Find({id, 0}) == nullptr) return absl::OkStatus();  // It is dropped already.
  const Target target = routing.TargetOf(id, config.name);
  ReceiptErrands errands(routing, target);
  for (uint32_t shard = 0; shard < layout.shards; ++shard) {
    for (const cluster::Holders::Holder& holder : routing.HoldersOf(target, shard).all) {
      if (holder.up) errands.Add({shard, {}, cluster::LogMark{1}}, &holder.node, Effort::kEach);
    }
  }
  // Only the wait counts: the collection exists, whatever they say.
  errands.Run();
  return absl::OkStatus();
}

absl::StatusOr<cluster::CollectionEntry*> FindEntry(cluster::ClusterMap& map,
                                                    cluster::CollectionId id, std::string_view name,
                                                    cluster::Stage stage) {
  const auto found = map.collections.find(id);
  if (found != map.collections.end() && found->second.stage == stage) return &found->second;
  return absl::NotFoundError("collection " + Quote(name) + " was dropped");
}

void Describe(Routing& routing, const Target& target, bool patient, v1::Collection& out) {
  WriteConfig(target.entry->config, target.entry->layout(), out);
  for (std::string& alias : routing.map().table.AliasesOf(target.id))
    out.add_aliases(std::move(alias));
  out.set_state(v1::COLLECTION_STATE_READY);
  out.set_indexed(true);

  v1::CollectionServiceGetRequest request;
  request.set_name(std::string(target.name));
  std::deque<v1::CollectionServiceGetResponse> responses;
  const auto ask = [&](uint32_t shard) {
    Errand errand = routing.Ask(target, shard, &request, &responses.emplace_back());
    errand.call.set_method("sixhop.v1.CollectionService/Get");
    return errand;
  };
  std::vector<ShardAnswers> shards(target.shards());
  const auto run = [&](std::span<Errand> errands) {
    routing.Run(target, errands);
    for (const Errand& errand : errands) Note(errand, shards[errand.call.bindings(0).shard()], out);
  };

  std::vector<Errand> to_each;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    for (const cluster::Holders::Holder& holder : routing.HoldersOf(target, shard).all) {
      Errand& errand = to_each.emplace_back(ask(shard));
      errand.attempts = {{holder.node}, Effort::kOnce};
      if (!holder.up) errand.status = absl::UnavailableError("it is down");
    }
  }
  run(to_each);
  std::vector<Errand> to_any;
  for (uint32_t shard = 0; patient && shard < target.shards(); ++shard) {
    const ShardAnswers& answers = shards[shard];
    if (answers.best != nullptr || answers.loading || !absl::IsUnavailable(answers.error)) continue;
    to_any.emplace_back(ask(shard)).attempts.set_effort(Effort::kUntilUp);
  }
  run(to_any);
  for (const ShardAnswers& shard : shards) AddShard(shard, out);
  const std::set<std::string> fields(out.indexed_fields().begin(), out.indexed_fields().end());
  out.mutable_indexed_fields()->Assign(fields.begin(), fields.end());
}

}  // namespace sixhop::server
