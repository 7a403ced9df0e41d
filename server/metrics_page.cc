#include "server/metrics_page.h"

#include <ctime>
#include <limits>
#include <map>

#include "server/convert.h"

namespace sixhop::server {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

constexpr std::array<const char*, kRefusalCount> kRefusalNames = {"busy", "memory", "disk"};
constexpr std::array<const char*, kLaneCount> kLaneNames = {"read", "write",  "catalog",
                                                            "long", "stream", "peer"};

Labels With(Labels labels, const char* name, std::string value) {
  labels.push_back({name, std::move(value)});
  return labels;
}

// The samples of one scrape.
class Page {
 public:
  void Gauge(std::string_view name, const char* help, double value, Labels labels = {}) {
    Add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = value;
  }

  void Counter(std::string_view name, const char* help, double value, Labels labels = {}) {
    Add(name, help, MetricType::Counter, std::move(labels)).counter.value = value;
  }

  // Leaves out an empty one, so that idle methods and collections cost Prometheus few series.
  void Buckets(std::string_view name, const char* help, const Histogram& values, Labels labels) {
    if (values.count() == 0) return;
    auto& out = Add(name, help, MetricType::Histogram, std::move(labels)).histogram;
    out.sample_sum = values.sum;
    for (size_t i = 0; i < values.counts.size(); ++i) {
      out.sample_count += values.counts[i];
      out.bucket.push_back({out.sample_count, i < values.upper_bounds.size()
                                                  ? values.upper_bounds[i]
                                                  : std::numeric_limits<double>::infinity()});
    }
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  prometheus::ClientMetric& Add(std::string_view name, const char* help, MetricType type,
                                Labels labels) {
    const auto [place, is_new] = places_.emplace(name, families_.size());
    if (is_new) families_.push_back({"sixhop_" + std::string(name), help, type});
    return families_[place->second].metric.emplace_back(std::move(labels));
  }

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, size_t> places_;
};

void AddMethod(const DispatchStatistics::OfMethod& method, Page& page) {
  const Labels labels = {{"service", method.service.substr(method.service.rfind('.') + 1)},
                         {"method", method.method}};
  const CallCounts& counts = method.counts;
  for (size_t code = 0; code < kStatusCodeCount; ++code) {
    if (code > 0 && counts.by_code[code] == 0) continue;
    page.Counter(
        "calls_total", "Calls that have ended.", counts.by_code[code],
        With(labels, "code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))));
  }
  Histogram latency{.counts = {counts.by_latency.begin(), counts.by_latency.end()},
                    .sum = counts.nanoseconds / 1e9};
  for (const int64_t bound : kLatencyBoundsMicroseconds)
    latency.upper_bounds.push_back(bound / 1e6);
  page.Buckets("call_seconds", "Time from a call's request to its reply.", latency, labels);
}

void AddCalls(const DispatchStatistics& calls, Page& page) {
  for (const auto& method : calls.methods) AddMethod(method, page);
  for (size_t i = 0; i < kRefusalCount; ++i) {
    page.Counter("refusals_total", "Calls refused for want of a resource.", calls.refusals[i],
                 {{"reason", kRefusalNames[i]}});
  }
  for (size_t i = 0; i < kLaneCount; ++i) {
    page.Gauge("queued_calls", "Calls that wait for a thread.", calls.queued_calls[i],
               {{"lane", kLaneNames[i]}});
  }
}

void AddCollection(const CollectionInfo& info, Page& page) {
  const Labels labels = {{"collection", info.config.name}};
  page.Gauge("collection_ready", "1 if it serves, 0 while it loads or if it has failed.",
             info.state == CollectionState::kReady ? 1 : 0, labels);
  page.Gauge("collection_points", "Stored points.", info.point_count, labels);
  page.Gauge("collection_vectors", "Points that have a vector.", info.vector_count, labels);
  page.Gauge("collection_pending_vectors", "Vectors that wait to be linked into the graph.",
             info.pending_count, labels);
  page.Gauge("collection_memory_bytes", "Memory that it holds.", info.memory_bytes, labels);
  page.Gauge("collection_target_recall", "The recall that its searches aim at by default.",
             info.config.options.target_recall, labels);

  const SearchStatistics& searches = info.searches;
  page.Counter("collection_audited_searches_total", "Searches that were answered again exactly.",
               searches.audited_count, labels);
  if (searches.measured_recall) {
    page.Gauge("collection_audited_recall", "Mean recall of the latest audited searches.",
               *searches.measured_recall, labels);
  }
  for (size_t plan = 0; plan < kPlanCount; ++plan) {
    if (searches.plan_counts[plan] == 0) continue;
    page.Counter("searches_total", "Queries answered.", searches.plan_counts[plan],
                 With(labels, "plan", PlanName(static_cast<Plan>(plan))));
  }
  page.Buckets("search_distances", "Distances computed for a query.", searches.distance_counts,
               labels);
  page.Buckets("search_relative_contrast",
               "Relative contrast of the queries that were audited or asked for diagnostics.",
               searches.relative_contrast, labels);
}

}  // namespace

std::vector<prometheus::MetricFamily> MetricsPage(const Engine& engine,
                                                  const DispatchStatistics& calls,
                                                  const ServerOptions& options) {
  Page page;
  page.Gauge("build_info", "Always 1.", 1,
             {{"version", SIXHOP_VERSION}, {"simd", std::string(Engine::SimdTarget())}});
  page.Counter("cpu_seconds_total", "Processor time of the server.",
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  page.Gauge("memory_bytes", "Memory that counts against the budget.", UsedMemoryBytes());
  page.Gauge("memory_budget_bytes", "Past it, writes that add data are refused.",
             options.room.memory_budget_bytes);
  const StoreUsage usage = engine.Usage();
  page.Gauge("disk_used_bytes", "Size of the stored data.", usage.disk_bytes);
  page.Gauge("disk_free_bytes", "Free space on the data folder's disk.", usage.free_disk_bytes);
  AddCalls(calls, page);
  for (const CollectionInfo& info : engine.List("", std::numeric_limits<size_t>::max())) {
    AddCollection(info, page);
  }
  for (const Gauge& gauge : options.gauges ? options.gauges() : std::vector<Gauge>()) {
    Labels labels;
    for (const auto& [name, value] : gauge.labels) labels.push_back({name, value});
    page.Gauge(gauge.name, gauge.help, gauge.value, std::move(labels));
  }
  return page.Take();
}

}  // namespace sixhop::server
