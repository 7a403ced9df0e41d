#include "bench/driver/recall_load.h"

#include <ctime>

#include "core/engine/measure_calls.h"
#include "core/model/limits.h"

namespace sixhop::bench {
namespace {

double Seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

}  // namespace

double ThreadCpuSeconds() { return Seconds(CLOCK_THREAD_CPUTIME_ID); }
double OtherThreadsCpuSeconds() { return Seconds(CLOCK_PROCESS_CPUTIME_ID) - ThreadCpuSeconds(); }

std::vector<double> Contrasts(const Collection& collection, const Matrix& queries,
                              SearchOptions options) {
  options.diagnostics = true;
  std::vector<double> contrasts;
  for (const SearchResult& result : OrExit(collection.SearchBatch(queries.values, options))) {
    contrasts.push_back(result.diagnostics.relative_contrast.value_or(0));
  }
  return contrasts;
}

std::vector<std::vector<float>> QueriesOfContrast(const Collection& collection, uint32_t count,
                                                  double contrast) {
  std::vector<std::vector<float>> queries;
  for (uint32_t tried = 0; tried < count;) {
    const WorkloadRequest request = {.count = count - tried, .target = contrast, .offset = tried};
    for (GeneratedQuery& query : OrExit(GenerateQueries(collection, request, kMaxRequestBytes))) {
      if (query.reached) queries.push_back(std::move(query.vector));
      ++tried;
    }
  }
  return queries;
}

}  // namespace sixhop::bench
