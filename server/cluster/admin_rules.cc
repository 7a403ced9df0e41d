#include <deque>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/cluster/backups.h"
#include "core/model/validate.h"
#include "server/backup_streams.h"
#include "server/cluster/catalog.h"
#include "server/cluster/logged_write.h"
#include "server/cluster/peer_stream.h"
#include "server/cluster/replica_calls.h"
#include "server/collections.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

absl::Status Backup(Routing& routing, const v1::BackupRequest& request,
                    Writer<v1::BackupResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(Target target, routing.Find(request.collection()));
  std::deque<PeerStream> streams;
  std::deque<v1::BackupResponse> pieces;
  std::vector<Store::ChunkSource> sources;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    // Without its log no replica will catch up, so the furthest that is up is the best there is.
    if (target.placement(shard).rewound) {
      target.freshness[shard] = {routing.HoldersOf(target, shard).all.front().position};
    }
    Errand errand = routing.Ask(target, shard, &request, nullptr);
    if (target.shards() > 1) errand.call.set_method(kRowsMethod);
    streams.emplace_back(routing.node.links, std::move(errand), routing.call.cancellation);
    sources.push_back(SourceOf(streams.back(), pieces.emplace_back()));
  }
  return cluster::JoinBackups(sources, target.entry->config, target.entry->layout(),
                              SinkOf(writer));
}

absl::Status Fill(Routing& routing, cluster::CollectionId id, const std::string& name,
                  BackupReader& reader) {
  return cluster::ReadPointsOnly(reader, [&](std::span<const StoredPoint> points) {
    Operation operation = Upsert();
    for (const StoredPoint& point : points) {
      std::get<Upsert>(operation).points.push_back({point.id, point.vector, point.payload});
    }
    // Its shards may have moved meanwhile.
    routing.Refresh();
    if (routing.map().Find({id, 0}) == nullptr) return absl::AbortedError("the restore was ended");
    return WriteThroughLog(routing, routing.TargetOf(id, name), {&operation, 1},
                           cluster::NewRequestId(),
                           /*atomic_per_shard=*/true)
        .status();
  });
}

absl::Status Restore(Routing& routing, Reader<v1::RestoreRequest> stream,
                     v1::RestoreResponse& response) {
  v1::RestoreRequest request;
  SIXHOP_RETURN_IF_ERROR(stream.Read(request).status());
  const v1::RestoreRequest first = request;
  const std::string& name = first.collection();
  SIXHOP_RETURN_IF_ERROR(routing.call.grant.CheckNewName(name));
  SIXHOP_RETURN_IF_ERROR(ValidateName("collection", name));
  const Store::ChunkSource next = SourceOf(stream, request);
  BackupReader reader(next);
  SIXHOP_ASSIGN_OR_RETURN(CollectionConfig config, reader.ReadConfig());
  config.name = name;

  // If it does not get its name, the janitor drops it.
  const cluster::CollectionId id = cluster::RandomNumber();
  routing.node.janitor.SetFilling(id, true);
  const absl::Cleanup done = [&] { routing.node.janitor.SetFilling(id, false); };
  SIXHOP_RETURN_IF_ERROR(MakeCollection(routing, id, config,
                                        ReadLayout(first, reader.layout().value_or(Layout())),
                                        cluster::Stage::kFilling));
  SIXHOP_RETURN_IF_ERROR(Fill(routing, id, name, reader));
  SIXHOP_RETURN_IF_ERROR(routing.Change([&](cluster::ClusterMap& map) -> absl::Status {
    SIXHOP_RETURN_IF_ERROR(map.table.CheckUnused(name));
    SIXHOP_ASSIGN_OR_RETURN(auto* entry, FindEntry(map, id, name, cluster::Stage::kFilling));
    entry->stage = cluster::Stage::kServing;
    return absl::OkStatus();
  }));
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(name));
  Describe(routing, target, /*patient=*/true, *response.mutable_collection());
  return absl::OkStatus();
}

// Has every replica note its digest at one position of the log.
std::vector<absl::Status> CompareDigests(Routing& routing, const Target& target) {
  std::vector<absl::Status> problems;
  const auto not_compared = [&](const absl::Status& cause) {
    problems.push_back(Annotate(cause, "replicas were not compared"));
  };
  if (const absl::Status log = routing.node.control->problem(); !log.ok()) {
    not_compared(log);
    return problems;
  }
  std::vector<ShardRecord> records;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    if (!target.placement(shard).rewound) {
      records.push_back({shard});
    } else {
      not_compared(Annotate(cluster::Rewound(), cluster::ShardName(target.name, shard)));
    }
  }
  // A checkpoint is never too large, which is the only refusal.
  Append(routing, target, cluster::NewRequestId(), records).IgnoreError();
  for (const ShardRecord& record : records) {
    if (!record.mark.ok()) {
      not_compared(record.mark.status());
      continue;
    }
    const std::vector<std::string>& nodes = target.placement(record.shard).nodes;
    ReceiptErrands errands(routing, target);
    for (const std::string& node : nodes) errands.Add(record, &node, Effort::kEach);
    const auto receipts = errands.Run();
    const auto first = std::ranges::find_if(receipts, [](const auto& each) { return each.ok(); });
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (!receipts[i].ok()) {
        not_compared(receipts[i].status());
      } else if (receipts[i]->outcome != (*first)->outcome) {
        problems.push_back(absl::DataLossError(absl::StrCat(
            cluster::ShardName(target.name, record.shard), " has other rows on node ",
            Quote(nodes[i]), " than on node ", Quote(nodes[first - receipts.begin()]),
            "; move it off the node that is wrong, or empty that node's data folder")));
      }
    }
  }
  return problems;
}

absl::Status Verify(Routing& routing, const v1::VerifyRequest& request,
                    v1::VerifyResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  std::vector<absl::Status> problems = CompareDigests(routing, target);
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    const std::vector<std::string>& nodes = target.placement(shard).nodes;
    std::vector<v1::VerifyResponse> parts(nodes.size());
    std::vector<Errand> errands;
    for (size_t i = 0; i < nodes.size(); ++i) {
      errands.push_back(routing.Ask(target, shard, &request, &parts[i]));
      errands.back().attempts = {{nodes[i]}, Effort::kEach};
    }
    routing.Run(target, errands);
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (absl::IsNotFound(errands[i].status)) return errands[i].status;
      if (!errands[i].status.ok()) problems.push_back(Explain(errands[i]));
      for (const std::string& problem : parts[i].problems()) {
        problems.push_back(Annotate(absl::DataLossError(problem),
                                    absl::StrCat("shard ", shard, " on node ", Quote(nodes[i]))));
      }
    }
    const auto best = std::ranges::max_element(parts, {}, &v1::VerifyResponse::point_count);
    response.set_point_count(response.point_count() + best->point_count());
    response.set_linked_count(response.linked_count() + best->linked_count());
    for (const v1::VerifyResponse& part : parts) {
      response.set_field_index_count(
          std::max(response.field_index_count(), part.field_index_count()));
    }
  }
  for (const absl::Status& problem : problems) response.add_problems(StatusText(problem));
  return routing.call.cancellation.Check();
}

absl::Status GetServerInfo(Routing& routing, const v1::GetServerInfoRequest& request,
                           v1::GetServerInfoResponse& response) {
  response.set_node_id(routing.node.id());
  return routing.node.replica_methods.at("sixhop.v1.AdminService/GetServerInfo")
      .handle(routing.call, request, response, nullptr);
}

}  // namespace

std::vector<Rule> AdminRules() {
  return {
      RuleFor("AdminService/Backup", Backup),
      RuleFor("AdminService/Restore", Restore),
      RuleFor("AdminService/Verify", Verify),
      RuleFor("AdminService/GetServerInfo", GetServerInfo),
  };
}

}  // namespace sixhop::server
