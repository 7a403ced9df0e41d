#include "server/collections.h"

#include <algorithm>
#include <array>

#include "core/engine/engine.h"
#include "server/convert.h"
#include "server/wire.h"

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

}  // namespace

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

absl::StatusOr<CollectionConfig> ReadConfig(const v1::CreateRequest& request) {
  const auto* metric = std::ranges::find(kMetrics, request.metric(), &MetricPair::second);
  if (metric == kMetrics.end()) {
    return UnknownEnumValue("metric", request.metric(), *v1::Metric_descriptor());
  }
  SIXHOP_ASSIGN_OR_RETURN(const OptionsUpdate options, ReadOptions(request.options()));
  return CollectionConfig{.name = request.name(),
                          .dimension = request.dimension(),
                          .metric = metric->first,
                          .options = options.AppliedTo({})};
}

absl::Status CheckOneServer(const Layout& layout) {
  if (layout == kOneServer) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this server is not part of a cluster, so shards and replicas can only be 1; leave them out");
}

std::vector<AliasChange> ReadAliasChanges(const v1::UpdateAliasesRequest& request) {
  std::vector<AliasChange> changes;
  changes.reserve(request.changes_size());
  for (const v1::AliasChange& change : request.changes()) {
    changes.push_back({change.alias(), change.collection()});
  }
  return changes;
}

void WriteConfig(const CollectionConfig& config, const Layout& layout, v1::Collection& out) {
  out.set_name(config.name);
  out.set_dimension(config.dimension);
  out.set_metric(std::ranges::find(kMetrics, config.metric, &MetricPair::first)->second);
  WriteOptions(config.options, *out.mutable_options());
  out.mutable_options()->set_shards(layout.shards);
  out.mutable_options()->set_replicas(layout.replicas);
  out.set_simd_target(std::string(Engine::SimdTarget()));
}

void WriteInfo(const CollectionInfo& info, v1::Collection& out) {
  WriteConfig(info.config, kOneServer, out);
  out.mutable_aliases()->Add(info.aliases.begin(), info.aliases.end());
  out.set_state(ToMessage(info.state));
  out.set_error(StatusText(info.error));
  out.set_point_count(info.point_count);
  out.set_vector_count(info.vector_count);
  out.set_pending_count(info.pending_count);
  out.set_indexed(info.indexed);
  out.set_memory_bytes(info.memory_bytes);
  out.mutable_indexed_fields()->Add(info.indexed_fields.begin(), info.indexed_fields.end());
  WriteStatistics(info.searches, *out.mutable_searches());
}

size_t PageLimit(const v1::ListRequest& request) {
  return request.limit() == 0 ? kMaxListedCollections
                              : std::min<size_t>(request.limit(), kMaxListedCollections);
}

void FillPage(const v1::ListRequest& request, size_t count,
              const std::function<void(size_t index, v1::Collection& out)>& write,
              v1::ListResponse& response) {
  auto& page = *response.mutable_collections();
  size_t bytes = 0;
  for (size_t index = 0; index < std::min(count, PageLimit(request)); ++index) {
    write(index, *page.Add());
    bytes += page.rbegin()->ByteSizeLong() + kFramingBytesPerCollection;
    if (index > 0 && bytes > kMaxPageBytes) {
      page.RemoveLast();
      break;
    }
  }
  if (std::cmp_less(page.size(), count)) response.set_next_after(page.rbegin()->name());
}

}  // namespace sixhop::server
