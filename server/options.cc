#include "server/options.h"

#include <algorithm>

#include "core/base/thread_pool.h"
#include "core/model/limits.h"

namespace sixhop::server {
namespace {

// Writers mostly wait, and all that wait together share one sync.
constexpr size_t kWriteWorkers = 64;
// More than the cores, so that a few long scans leave room for a Get.
constexpr size_t kReadWorkersPerCore = 4;
constexpr size_t kMinReadWorkers = 16;
constexpr size_t kBriefReadsPerCore = 2;
// The engine makes one catalog change at a time.
constexpr size_t kCatalogWorkers = 2;
constexpr size_t kMinLongWorkers = 2;
// Streams mostly wait for their callers.
constexpr size_t kStreamWorkers = 32;
// They mostly wait for a replica, and a backup holds one for each shard.
constexpr size_t kPeerWorkers = 16'384;
constexpr size_t kMaxWaitingLongCalls = 256;
// That of the engine's background work.
constexpr int kLongNiceness = 5;
// The shares of the memory budget for the requests that one lane holds.
constexpr uint64_t kBudgetPerWaitingByte = 16;
constexpr uint64_t kBudgetPerRunningByte = 32;

}  // namespace

DispatchLimits LimitsForCores(size_t cores, uint64_t memory_budget_bytes) {
  if (cores == 0) cores = UsableCores();
  const auto lane = [&](size_t threads) {
    PoolLimits limits{.max_threads = threads};
    if (memory_budget_bytes == 0) return limits;
    limits.max_waiting_bytes = std::clamp<size_t>(memory_budget_bytes / kBudgetPerWaitingByte,
                                                  kMaxRequestBytes, limits.max_waiting_bytes);
    limits.max_running_bytes =
        std::min(memory_budget_bytes / kBudgetPerRunningByte, limits.max_running_bytes);
    return limits;
  };
  const auto long_lane = [&](size_t threads) {
    PoolLimits limits = lane(threads);
    limits.max_waiting_tasks = kMaxWaitingLongCalls;
    limits.niceness = kLongNiceness;
    return limits;
  };
  PoolLimits reads = lane(std::max(kMinReadWorkers, kReadWorkersPerCore * cores));
  reads.max_brief_tasks = kBriefReadsPerCore * cores;
  return {.network_threads = cores,
          .reads = reads,
          .writes = lane(kWriteWorkers),
          .catalog = lane(kCatalogWorkers),
          .long_calls = long_lane(std::max(kMinLongWorkers, cores)),
          .streams = long_lane(kStreamWorkers),
          .peers = lane(kPeerWorkers),
          .parked = lane(1)};
}

std::vector<Service> AllServices() {
  return {CollectionService(),  PointService(), SearchService(),
          DiagnosticsService(), AdminService(), ClusterService()};
}

}  // namespace sixhop::server
