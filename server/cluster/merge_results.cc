#include "server/cluster/merge_results.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/diagnostics/contrast.h"
#include "core/model/search.h"

namespace sixhop::server {
namespace {

void AddCounts(const v1::Diagnostics& part, v1::Diagnostics& out) {
  out.set_distance_count(out.distance_count() + part.distance_count());
  out.set_sketch_distance_count(out.sketch_distance_count() + part.sketch_distance_count());
  out.set_code_distance_count(out.code_distance_count() + part.code_distance_count());
  out.set_exact_distance_count(out.exact_distance_count() + part.exact_distance_count());
  out.set_match_count(out.match_count() + part.match_count());
  out.set_vector_count(out.vector_count() + part.vector_count());
  out.set_seconds(std::max(out.seconds(), part.seconds()));
  out.mutable_hops()->Resize(std::max(out.hops_size(), part.hops_size()), 0);
  for (int layer = 0; layer < part.hops_size(); ++layer) {
    out.set_hops(layer, out.hops(layer) + part.hops(layer));
  }
}

// Over the matches of the shards that have a hit. A shard's contrast gives its own mean back.
double MeanDistance(std::span<v1::SearchResponse* const> parts) {
  double sum = 0;
  double count = 0;
  for (const v1::SearchResponse* part : parts) {
    const v1::Diagnostics& diagnostics = part->diagnostics();
    if (part->hits().empty()) continue;
    // Without a contrast its hits are all at zero, which says nothing of its other matches.
    if (!diagnostics.has_relative_contrast() &&
        std::cmp_less(part->hits_size(), diagnostics.match_count())) {
      continue;
    }
    sum += diagnostics.relative_contrast() * part->hits().rbegin()->distance() *
           diagnostics.match_count();
    count += diagnostics.match_count();
  }
  return count > 0 ? sum / count : 0;
}

void MergeDiagnostics(std::span<v1::SearchResponse* const> parts, std::span<v1::Hit* const> hits,
                      Metric metric, v1::Diagnostics& out) {
  for (const v1::SearchResponse* part : parts) AddCounts(part->diagnostics(), out);
  const auto cost = [](const auto* part) { return part->diagnostics().distance_count(); };
  out.set_plan(std::ranges::max(parts, {}, cost)->diagnostics().plan());
  if (out.vector_count() > 0) {
    out.set_distance_share(static_cast<double>(out.distance_count()) /
                           static_cast<double>(out.vector_count()));
  }
  std::vector<Neighbour> nearest;
  nearest.reserve(hits.size());
  for (const v1::Hit* hit : hits) nearest.push_back({hit->distance(), kNoSlot});
  if (const auto contrast = RelativeContrast(metric, MeanDistance(parts), nearest)) {
    out.set_relative_contrast(*contrast);
  }
  if (const auto dimension = LocalIntrinsicDimension(metric, nearest)) {
    out.set_local_intrinsic_dimension(*dimension);
  }
}

}  // namespace

void MergeResults(std::span<v1::SearchResponse* const> parts, const v1::SearchOptions& options,
                  Metric metric, v1::SearchResponse& out) {
  std::vector<v1::Hit*> hits;
  bool truncated = false;
  for (v1::SearchResponse* part : parts) {
    for (v1::Hit& hit : *part->mutable_hits()) hits.push_back(&hit);
    truncated = truncated || part->truncated();
  }
  const size_t k = std::min<size_t>(options.has_k() ? options.k() : SearchOptions().k, hits.size());
  out.set_truncated(truncated || (options.has_max_distance() && hits.size() > k));
  std::ranges::partial_sort(hits, hits.begin() + k, {}, [](const v1::Hit* hit) {
    return std::tuple<float, std::string_view>(hit->distance(), hit->id());
  });
  hits.resize(k);
  if (options.diagnostics()) MergeDiagnostics(parts, hits, metric, *out.mutable_diagnostics());
  for (v1::Hit* hit : hits) *out.add_hits() = std::move(*hit);
}

}  // namespace sixhop::server
