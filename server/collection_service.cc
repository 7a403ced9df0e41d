#include <algorithm>
#include <array>

#include "server/convert.h"
#include "server/new_name.h"
#include "server/service.h"
#include "server/wire.h"
#include "sixhop/v1/collection.pb.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxListedCollections = 1'000;
constexpr size_t kFramingBytesPerCollection = 8;

using MetricPair = std::pair<Metric, v1::Metric>;
constexpr std::array kMetrics = {MetricPair{Metric::kCosine, v1::METRIC_COSINE},
                                 MetricPair{Metric::kL2, v1::METRIC_L2},
                                 MetricPair{Metric::kDot, v1::METRIC_DOT}};

using MemoryPair = std::pair<Memory, v1::Memory>;
constexpr std::array kMemories = {MemoryPair{Memory::kResident, v1::MEMORY_RESIDENT},
                                  MemoryPair{Memory::kCompact, v1::MEMORY_COMPACT}};

v1::CollectionState ToMessage(CollectionState state) {
  switch (state) {
    case CollectionState::kLoading:
      return v1::COLLECTION_STATE_LOADING;
    case CollectionState::kReady:
      return v1::COLLECTION_STATE_READY;
    case CollectionState::kFailed:
      return v1::COLLECTION_STATE_FAILED;
  }
  return v1::COLLECTION_STATE_UNSPECIFIED;
}

absl::StatusOr<OptionsUpdate> ReadOptions(const v1::CollectionOptions& options) {
  OptionsUpdate update;
  if (options.has_m()) update.m = options.m();
  if (options.has_ef_construction()) update.ef_construction = options.ef_construction();
  if (options.has_graph_threshold()) update.graph_threshold = options.graph_threshold();
  if (options.has_target_recall()) update.target_recall = options.target_recall();
  if (options.has_lsh()) update.lsh = options.lsh();
  if (options.has_memory()) {
    const auto* memory = std::ranges::find(kMemories, options.memory(), &MemoryPair::second);
    if (memory == kMemories.end()) {
      return UnknownEnumValue("memory", options.memory(), *v1::Memory_descriptor());
    }
    update.memory = memory->first;
  }
  return update;
}

void WriteOptions(const CollectionOptions& options, v1::CollectionOptions& out) {
  out.set_m(options.m);
  out.set_ef_construction(options.ef_construction);
  out.set_graph_threshold(options.graph_threshold);
  out.set_target_recall(options.target_recall);
  out.set_lsh(options.lsh);
  out.set_memory(std::ranges::find(kMemories, options.memory, &MemoryPair::first)->second);
}

void WriteHistogram(const Histogram& histogram, v1::Histogram& out) {
  out.mutable_upper_bounds()->Add(histogram.upper_bounds.begin(), histogram.upper_bounds.end());
  out.mutable_counts()->Add(histogram.counts.begin(), histogram.counts.end());
  out.set_sum(histogram.sum);
}

void WriteStatistics(const SearchStatistics& searches, v1::SearchStatistics& out) {
  for (size_t plan = 0; plan < kPlanCount; ++plan) {
    (*out.mutable_plan_counts())[PlanName(static_cast<Plan>(plan))] = searches.plan_counts[plan];
  }
  WriteHistogram(searches.distance_counts, *out.mutable_distance_counts());
  WriteHistogram(searches.relative_contrast, *out.mutable_relative_contrast());
  out.set_audited_count(searches.audited_count);
  if (searches.measured_recall) out.set_measured_recall(*searches.measured_recall);
  if (searches.audited_target_recall)
    out.set_audited_target_recall(*searches.audited_target_recall);
}

template <class Response>
absl::Status Answer(const absl::StatusOr<CollectionInfo>& info, Response& response) {
  if (info.ok()) WriteInfo(*info, *response.mutable_collection());
  return info.status();
}

absl::Status Create(const CallContext& call, const v1::CreateRequest& request,
                    v1::CreateResponse& response) {
  SIXHOP_RETURN_IF_ERROR(CheckNewName(call.grant, request.name()));
  const auto* metric = std::ranges::find(kMetrics, request.metric(), &MetricPair::second);
  if (metric == kMetrics.end()) {
    return UnknownEnumValue("metric", request.metric(), *v1::Metric_descriptor());
  }
  SIXHOP_ASSIGN_OR_RETURN(const OptionsUpdate options, ReadOptions(request.options()));
  return Answer(call.engine.Create({.name = request.name(),
                                    .dimension = request.dimension(),
                                    .metric = metric->first,
                                    .options = options.AppliedTo({})}),
                response);
}

absl::Status Get(const CallContext& call, const v1::CollectionServiceGetRequest& request,
                 v1::CollectionServiceGetResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const std::string name, call.FindName(request.name()));
  return Answer(call.engine.Describe(name), response);
}

absl::Status List(const CallContext& call, const v1::ListRequest& request,
                  v1::ListResponse& response) {
  const size_t limit = request.limit() == 0
                           ? kMaxListedCollections
                           : std::min<size_t>(request.limit(), kMaxListedCollections);
  auto& page = *response.mutable_collections();
  size_t bytes = 0;
  // One more than fits tells whether another page follows.
  for (const CollectionInfo& info : call.List(request.after(), limit + 1)) {
    WriteInfo(info, *page.Add());
    bytes += page.rbegin()->ByteSizeLong() + kFramingBytesPerCollection;
    if (page.size() > 1 && (std::cmp_greater(page.size(), limit) || bytes > kMaxPageBytes)) {
      page.RemoveLast();
      response.set_next_after(page.rbegin()->name());
      break;
    }
  }
  return absl::OkStatus();
}

absl::Status Update(const CallContext& call, const v1::UpdateRequest& request,
                    v1::UpdateResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const std::string name, call.FindName(request.name()));
  SIXHOP_ASSIGN_OR_RETURN(const OptionsUpdate options, ReadOptions(request.options()));
  return Answer(call.engine.Update(name, options), response);
}

absl::Status Rebuild(const CallContext& call, const v1::RebuildRequest& request,
                     v1::RebuildResponse& /*response*/) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.name()));
  return collection.Rebuild(call.cancellation);
}

absl::Status Drop(const CallContext& call, const v1::DropRequest& request,
                  v1::DropResponse& /*response*/) {
  return call.engine.Drop(request.name());
}

absl::Status UpdateAliases(const CallContext& call, const v1::UpdateAliasesRequest& request,
                           v1::UpdateAliasesResponse& /*response*/) {
  std::vector<AliasChange> changes;
  changes.reserve(request.changes_size());
  for (const v1::AliasChange& change : request.changes()) {
    changes.push_back({change.alias(), change.collection()});
  }
  return call.engine.UpdateAliases(changes);
}

Names AliasNames(const v1::UpdateAliasesRequest& request) {
  Names names;
  for (const v1::AliasChange& change : request.changes()) {
    names.push_back(change.alias());
    if (!change.collection().empty()) names.push_back(change.collection());
  }
  return names;
}

}  // namespace

void WriteInfo(const CollectionInfo& info, v1::Collection& out) {
  const CollectionConfig& config = info.config;
  out.set_name(config.name);
  out.set_dimension(config.dimension);
  out.set_metric(std::ranges::find(kMetrics, config.metric, &MetricPair::first)->second);
  WriteOptions(config.options, *out.mutable_options());
  out.mutable_aliases()->Add(info.aliases.begin(), info.aliases.end());
  out.set_state(ToMessage(info.state));
  out.set_error(StatusText(info.error));
  out.set_point_count(info.point_count);
  out.set_vector_count(info.vector_count);
  out.set_pending_count(info.pending_count);
  out.set_indexed(info.indexed);
  out.set_memory_bytes(info.memory_bytes);
  out.mutable_indexed_fields()->Add(info.indexed_fields.begin(), info.indexed_fields.end());
  out.set_simd_target(std::string(Engine::SimdTarget()));
  WriteStatistics(info.searches, *out.mutable_searches());
}

Service CollectionService() {
  constexpr Access kAdmin = Access::kAdmin;
  return {
      "sixhop.v1.CollectionService",
      {
          Growing(WithoutLoad(
              Unary("Create", Lane::kCatalog, kAdmin, &v1::CreateRequest::name, Create))),
          WithoutLoad(Unary("Get", Lane::kRead, Access::kRead,
                            &v1::CollectionServiceGetRequest::name, Get)),
          Unary("List", Lane::kRead, Access::kRead, Scope::kAnyKey, List),
          WithoutLoad(Unary("Update", Lane::kCatalog, kAdmin, &v1::UpdateRequest::name, Update)),
          Growing(Unary("Rebuild", Lane::kWrite, kAdmin, &v1::RebuildRequest::name, Rebuild)),
          WithoutLoad(Unary("Drop", Lane::kCatalog, kAdmin, &v1::DropRequest::name, Drop)),
          WithoutLoad(Unary("UpdateAliases", Lane::kCatalog, kAdmin, AliasNames, UpdateAliases)),
      }};
}

}  // namespace sixhop::server
