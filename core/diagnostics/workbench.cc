#include "core/diagnostics/workbench.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "core/base/try_each.h"
#include "core/search/exact_batch.h"

namespace sixhop {
namespace {

constexpr size_t kQueriesPerExactBatch = 64;
constexpr size_t kPrefetchDistanceIds = 32;

}  // namespace

absl::Status Workbench::ForEach(size_t count,
                                const std::function<absl::Status(size_t)>& work) const {
  return TryEach(threads, count, 1, [&](size_t i) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    return work(i);
  });
}

std::vector<Slot> Workbench::Sample(size_t count, uint64_t seed) const {
  const std::vector<Slot> slots = space.matches.slots->Members();
  std::vector<std::pair<uint64_t, Slot>> drawn;
  uint64_t cutoff = UINT64_MAX;
  for (size_t i = 0; i < slots.size(); ++i) {
    Prefetch(space.points.id(slots[std::min(i + kPrefetchDistanceIds, slots.size() - 1)]).data());
    const std::string_view id = space.points.id(slots[i]);
    const uint64_t hash = XXH3_64bits_withSeed(id.data(), id.size(), seed);
    if (hash <= cutoff) drawn.emplace_back(hash, slots[i]);
    if (drawn.size() <= 2 * count) continue;
    std::ranges::nth_element(drawn, drawn.begin() + count);
    cutoff = drawn[count].first;
    drawn.resize(count);
  }
  std::vector<Slot> sample(std::min(count, drawn.size()));
  const auto end = drawn.begin() + sample.size();
  std::ranges::nth_element(drawn, end);
  std::sort(drawn.begin(), end);
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = drawn[i].second;
  return sample;
}

void Workbench::AppendPlace(Slot slot, std::vector<float>& places) const {
  std::vector<float> buffer;
  const std::span<const float> row = space.vectors.original(slot, buffer);
  places.insert(places.end(), row.begin(), row.end());
  if (metric() == Metric::kCosine) Normalise(std::span(places).last(row.size()));
}

absl::Status FindNearest(const Workbench& bench, std::span<AnsweredQuery> queries, uint32_t depth) {
  const size_t per_batch = std::clamp<size_t>(
      (queries.size() + bench.threads.size() - 1) / bench.threads.size(), 1, kQueriesPerExactBatch);
  const size_t batches = (queries.size() + per_batch - 1) / per_batch;
  return bench.ForEach(batches, [&](size_t batch) -> absl::Status {
    std::span<AnsweredQuery> part = queries.subspan(batch * per_batch);
    part = part.first(std::min(part.size(), per_batch));
    std::vector<float> vectors;
    for (const AnsweredQuery& query : part) {
      vectors.insert(vectors.end(), query.vector.begin(), query.vector.end());
    }
    SIXHOP_ASSIGN_OR_RETURN(auto answers, SearchExactly(bench.space, vectors, depth + 1, kInfinity,
                                                        bench.cancellation));
    for (size_t i = 0; i < part.size(); ++i) {
      std::erase_if(answers[i], [&](const Neighbour& hit) { return hit.slot == part[i].own; });
      answers[i].resize(std::min<size_t>(answers[i].size(), depth));
      part[i].nearest = std::move(answers[i]);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<AnsweredQuery>> AnswerQueries(const Workbench& bench,
                                                         const QuerySet& queries, uint32_t depth) {
  const size_t n = bench.dimension();
  std::vector<AnsweredQuery> answered;
  for (size_t begin = 0; begin < queries.vectors.size(); begin += n) {
    const std::span<const float> vector = queries.vectors.subspan(begin, n);
    answered.push_back({{vector.begin(), vector.end()}});
  }
  if (queries.vectors.empty()) {
    std::vector<float> buffer;
    for (const Slot slot :
         bench.Sample(queries.sample_size.value_or(kDefaultSampleSize), queries.seed)) {
      const std::span<const float> vector = bench.space.vectors.original(slot, buffer);
      answered.push_back({{vector.begin(), vector.end()}, slot});
    }
  }
  SIXHOP_RETURN_IF_ERROR(FindNearest(bench, answered, depth));
  return answered;
}

void Normalise(std::span<float> vector) {
  double squared_length = 0;
  for (const double component : vector) squared_length += component * component;
  if (squared_length == 0) return;
  const double gain = 1 / std::sqrt(squared_length);
  for (float& component : vector) component = component * gain;
}

}  // namespace sixhop
