// sixhop-server: joins the store, the log, the engine and the gRPC server.
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine/engine.h"
#include "server/cluster/member.h"
#include "server/config.h"
#include "server/logging.h"
#include "server/server.h"
#include "storage/kafka_log.h"
#include "storage/rocks_store.h"

namespace sixhop::server {
namespace {

constexpr int kFailureExit = 1;
constexpr int kUsageExit = 2;
// Left alone, glibc keeps up to 64 MiB free at the end of each of its heaps, out of malloc_trim's
// reach. Fixing that limit also fixes the size from which a block is mapped anew each time.
constexpr int kMaxFreeBytesAtHeapEnd = 4 << 20;
constexpr int kMinMappedBlockBytes = 32 << 20;
constexpr timespec kChoreInterval = {.tv_nsec = 250'000'000};

std::vector<std::string> Strings(char** list) {
  std::vector<std::string> strings;
  while (*list != nullptr) strings.emplace_back(*list++);
  return strings;
}

// Threads inherit the mask, so from here on these signals wait for AwaitStop.
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// SIGHUP, by which service managers ask for a reload, only ends one wait: files are watched anyway.
void AwaitStop(const sigset_t& signals, KeyFiles* keys) {
  TrimSchedule trims;
  while (true) {
    const int signal = sigtimedwait(&signals, nullptr, &kChoreInterval);
    if (signal == SIGTERM || signal == SIGINT) return;
    if (keys != nullptr) keys->Refresh();
    if (trims.IsDue(UsedMemoryBytes())) malloc_trim(0);
  }
}

absl::Status CheckNoStopSignal() {
  sigset_t pending;
  sigpending(&pending);
  const bool stops = sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1;
  return stops ? absl::CancelledError("the server was stopped") : absl::OkStatus();
}

void PrepareProcess() {
  // A closed log or a limit on file size should fail one write, not end the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Every table and every connection is an open file.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  mallopt(M_TRIM_THRESHOLD, kMaxFreeBytesAtHeapEnd);
  mallopt(M_MMAP_THRESHOLD, kMinMappedBlockBytes);
}

RocksStoreOptions StoreOptions() {
  return {.on_warning = [](std::string_view message) {
    Log(LogLevel::kWarning, "storage: " + std::string(message));
  }};
}

uint64_t MemoryBudgetBytes(const Config& config) {
  return config.memory_budget_bytes.value_or(DefaultMemoryBudgetBytes());
}

EngineOptions MakeEngineOptions(const Config& config) {
  EngineOptions options;
  options.threads = config.threads;
  options.spill_folder = config.data_dir;
  options.spare_memory_bytes = [budget = MemoryBudgetBytes(config)] {
    return SpareMemoryBytes(budget);
  };
  options.on_error = [](std::string_view collection, const absl::Status& error) {
    Log(LogLevel::kError, absl::StrCat("collection ", Quote(collection), ": ", error.message()));
  };
  return options;
}

ServerOptions MakeServerOptions(const Config& config, const KeyFiles* keys) {
  const uint64_t budget = MemoryBudgetBytes(config);
  const uint64_t min_free =
      config.min_free_disk_bytes.value_or(DefaultMinFreeDiskBytes(config.data_dir));
  return {.listen = config.listen,
          .limits = LimitsForCores(config.threads, budget),
          .keys = keys ? &keys->keyring() : nullptr,
          .tls = config.tls,
          .room = {budget, min_free, config.data_dir},
          .slow_query = config.slow_query,
          .metrics_listen = config.metrics_listen};
}

absl::StatusOr<std::unique_ptr<Member>> OpenMember(const Config& config, Engine& engine,
                                                   ServerOptions& options) {
  const ClusterConfig& cluster = config.cluster;
  if (cluster.brokers.empty()) {
    if (engine.Membership().empty()) return nullptr;
    return absl::FailedPreconditionError(
        "the data folder belongs to a cluster's node; start it with --kafka and --node-id, or move "
        "collections to a single server by backup and restore");
  }
  const auto warn = [](std::string_view message) {
    Log(LogLevel::kWarning, "kafka: " + std::string(message));
  };
  SIXHOP_ASSIGN_OR_RETURN(auto log, OpenKafkaLog({cluster.brokers, cluster.name, cluster.node_id,
                                                  cluster.kafka_config, warn}));
  return Member::Open(engine, std::move(log), cluster, Cancellation(CheckNoStopSignal), options);
}

absl::Status Salvage(const Config& config) {
  SIXHOP_ASSIGN_OR_RETURN(const std::filesystem::path kept,
                          SalvageRocksStore(config.data_dir, StoreOptions()));
  Announce("the data folder opens again; a copy of its old log is in " + Quote(kept.native()));
  return absl::OkStatus();
}

absl::Status Serve(const Config& config) {
  const sigset_t signals = BlockSignals();
  const absl::StatusOr<std::unique_ptr<Store>> store =
      OpenRocksStore(config.data_dir, StoreOptions());
  if (absl::IsDataLoss(store.status())) {
    return absl::DataLossError(
        absl::StrCat(store.status().message(),
                     "; restore a copy of the data folder. If only its log is damaged, ",
                     "sixhop-server --salvage keeps every write before the damage"));
  }
  SIXHOP_RETURN_IF_ERROR(store.status());
  // After the store, because a key file is often made in the data folder.
  std::unique_ptr<KeyFiles> keys;
  if (config.keys.any()) {
    SIXHOP_ASSIGN_OR_RETURN(keys, KeyFiles::Open(config.keys));
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine,
                          Engine::Open(**store, MakeEngineOptions(config)));
  ServerOptions options = MakeServerOptions(config, keys.get());
  SIXHOP_ASSIGN_OR_RETURN(std::unique_ptr<Member> member, OpenMember(config, *engine, options));
  SIXHOP_ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(*engine, options));
  if (const std::string& advertise = config.cluster.advertise; member) {
    SIXHOP_RETURN_IF_ERROR(
        member->Join(advertise.empty() ? server->address().ToString() : advertise));
  }
  if (const std::optional<ListenAddress>& metrics = server->metrics_address()) {
    Announce("metrics are at http://" + metrics->ToString() + "/metrics");
  }
  if (!config.listen.IsLoopback() && config.tls.certificate.empty()) {
    Log(LogLevel::kWarning, "without --tls-cert, keys and data cross the network unencrypted");
  }
  Announce(absl::StrCat("sixhop-server " SIXHOP_VERSION " listening on ",
                        server->address().ToString(), " with SIMD target ",
                        std::string(Engine::SimdTarget()), ", data in ",
                        Quote(config.data_dir.native())));

  AwaitStop(signals, keys.get());
  Log(LogLevel::kInfo, "shutting down");
  server.reset();
  member.reset();
  return Annotate(engine->Close(), "every write is stored, but a graph snapshot is not");
}

int Main(char** arguments) {
  StartLogging(LogLevel::kInfo);
  const absl::StatusOr<Config> config = ReadConfig(Strings(arguments), Strings(environ));
  if (!config.ok()) {
    Log(LogLevel::kError, std::string(config.status().message()));
    return kUsageExit;
  }
  if (!config->text_to_print.empty()) {
    std::fputs(config->text_to_print.c_str(), stdout);
    return 0;
  }
  StartLogging(config->log_level, config->log_format);
  PrepareProcess();
  const absl::Status status = config->salvage ? Salvage(*config) : Serve(*config);
  if (status.ok()) return 0;
  Log(LogLevel::kError, std::string(status.message()));
  return kFailureExit;
}

}  // namespace
}  // namespace sixhop::server

int main(int /*argc*/, char** argv) { return sixhop::server::Main(argv + 1); }
