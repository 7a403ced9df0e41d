#include "bench/driver/engine_load.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <thread>

namespace sixhop::bench {
namespace {

// Several, so that one slow sync does not hold back the batches that are due after it.
constexpr size_t kWriterThreads = 4;
constexpr double kPendingSampleSeconds = 0.1;

void UpsertRange(const Collection& collection, const Points& points, size_t first, size_t count) {
  Upsert upsert;
  for (size_t i = first; i < std::min(first + count, points.ids.size()); ++i) {
    upsert.points.push_back({points.ids[i], points.vectors.row(i),
                             points.payloads.empty() ? std::string_view() : points.payloads[i]});
  }
  const Operation operation = std::move(upsert);
  OrExit(collection.Write({&operation, 1}));
}

// Returns the seconds until the last batch was acknowledged.
double UpsertOnSchedule(const Collection& collection, const Arrivals& arrivals) {
  const Stopwatch watch;
  const size_t batch_points = arrivals.batch_points;
  const auto wanted = [&](size_t batch) {
    return batch * batch_points < arrivals.points.ids.size();
  };
  const auto write = [&](size_t batch) {
    watch.SleepUntil((batch + 1) * batch_points / arrivals.points_per_second);
    UpsertRange(collection, arrivals.points, batch * batch_points, batch_points);
  };
  return TimeCalls(kWriterThreads, wanted, write).seconds;
}

void KeepRows(const SearchResult& result, std::span<int32_t> rows) {
  SIXHOP_CHECK(result.hits.size() <= rows.size());
  for (size_t i = 0; i < result.hits.size(); ++i) {
    const std::string& id = result.hits[i].point.id;
    std::from_chars(id.data(), id.data() + id.size(), rows[i]);
  }
}

}  // namespace

double UpsertAndIndex(const Collection& collection, const Points& points, size_t batch_points) {
  const Stopwatch watch;
  for (size_t first = 0; first < points.ids.size(); first += batch_points) {
    UpsertRange(collection, points, first, batch_points);
  }
  OrExit(collection.WaitIndexed());
  return watch.seconds();
}

SearchPass SearchEach(const Collection& collection, const Matrix& queries, SearchOptions options,
                      std::span<const std::string> filters) {
  SearchPass pass;
  pass.rows.assign(queries.rows() * options.k, -1);
  const auto search = [&](size_t query) {
    if (!filters.empty()) options.filter = filters[query];
    const SearchResult result = OrExit(collection.Search(queries.row(query), options));
    KeepRows(result, std::span(pass.rows).subspan(query * options.k, options.k));
    pass.code_distance_count += result.diagnostics.code_distance_count;
    pass.exact_distance_count += result.diagnostics.exact_distance_count;
    ++pass.plan_counts[result.diagnostics.plan];
  };
  pass.timing = TimeCalls(1, [&](size_t query) { return query < queries.rows(); }, search);
  return pass;
}

SearchPass SearchExactBatch(const Collection& collection, const Matrix& queries,
                            SearchOptions options) {
  options.exact = true;
  SearchPass pass;
  pass.rows.assign(queries.rows() * options.k, -1);
  const Stopwatch watch;
  const std::vector<SearchResult> results = OrExit(collection.SearchBatch(queries.values, options));
  pass.timing.seconds = watch.seconds();
  for (size_t query = 0; query < results.size(); ++query) {
    KeepRows(results[query], std::span(pass.rows).subspan(query * options.k, options.k));
  }
  return pass;
}

IngestRun SearchDuringIngest(const Engine& engine, const std::string& name, const Matrix& queries,
                             const SearchOptions& options, double idle_seconds,
                             const Arrivals& arrivals) {
  const Collection collection = OrExit(engine.Find(name));
  const auto search = [&](size_t i) {
    OrExit(collection.Search(queries.row(i % queries.rows()), options));
  };
  IngestRun run;
  run.idle = TimeCallsFor(idle_seconds, 1, search);

  std::atomic<bool> writing = true;
  std::thread writer([&] {
    run.write_seconds = UpsertOnSchedule(collection, arrivals);
    writing = false;
  });
  std::thread sampler([&] {
    const Stopwatch watch;
    while (writing) {
      run.pending_counts.push_back(OrExit(engine.Describe(name)).pending_count);
      watch.SleepUntil(run.pending_counts.size() * kPendingSampleSeconds);
    }
  });
  run.loaded = TimeCalls(1, [&](size_t) { return writing.load(); }, search);
  writer.join();
  sampler.join();
  return run;
}

}  // namespace sixhop::bench
