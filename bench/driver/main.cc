// sixhop-bench runs the timed loops of the Python suites, with the server's own object code.
//
// A request on standard input is a line of JSON: "command", its arguments, and "shapes", which maps
// names to [rows, dimension]. Those float32 matrices follow the line, in order of name. The reply
// is a line of JSON. bench/driver/__init__.py is the other end.

#include <hwy/targets.h>

#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "bench/driver/engine_load.h"
#include "bench/driver/grpc_load.h"
#include "bench/driver/raw_kernels.h"
#include "bench/driver/raw_rocksdb.h"
#include "bench/driver/raw_store.h"
#include "bench/driver/recall_load.h"
#include "bench/driver/timing.h"
#include "client/cpp/client.h"
#include "core/engine/engine.h"
#include "core/model/limits.h"
#include "storage/rocks_store.h"

namespace sixhop {

NLOHMANN_JSON_SERIALIZE_ENUM(Plan, {{Plan::kExact, "exact"},
                                    {Plan::kScan, "scan"},
                                    {Plan::kWalk, "walk"},
                                    {Plan::kFilteredWalk, "filtered walk"},
                                    {Plan::kWalkThenScan, "walk, then scan"}})

namespace bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, calls, seconds, p50_seconds, p99_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SearchPass, timing, rows, code_distance_count,
                                   exact_distance_count, plan_counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IngestRun, idle, loaded, write_seconds, pending_counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Load, address, collection, k, target_recall, connections,
                                   calls_in_flight, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadSecond, offered, answered, refused, late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSeconds, encode, sketch, code, scattered_code, exact,
                                   cached_exact, scattered_exact, tiled_code)

namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

class Request {
 public:
  Request(const std::string& line, std::istream& input) : json_(Json::parse(line)) {
    for (const auto& [name, shape] : json_.at("shapes").items()) {
      std::vector<float>& values = matrices_[name];
      values.resize(shape.at(0).get<size_t>() * shape.at(1).get<size_t>());
      input.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(float));
      SIXHOP_CHECK(input.good());
    }
  }

  const Json& operator[](const char* name) const { return json_.at(name); }
  template <typename T>
  std::optional<T> optional(const char* name) const {
    if (!json_.contains(name) || json_.at(name).is_null()) return std::nullopt;
    return json_.at(name).get<T>();
  }
  Matrix matrix(const char* name) const {
    return {matrices_.at(name), json_.at("shapes").at(name).at(1)};
  }

 private:
  Json json_;
  std::map<std::string, std::vector<float>> matrices_;
};

SearchOptions OptionsOf(const Request& request) {
  SearchOptions options{.k = request["k"], .projection = {.payload = false}};
  options.ef = request.optional<uint32_t>("ef");
  options.target_recall = request.optional<float>("target_recall");
  options.diagnostics = request.optional<bool>("diagnostics").value_or(false);
  if (request.optional<std::string>("filter")) {
    options.filter = request["filter"].get_ref<const std::string&>();
  }
  return options;
}

Json SearchOverGrpc(const Request& request) {
  const client::Client client(request["address"].get<std::string>());
  const std::string name = request["collection"];
  const Matrix queries = request.matrix("queries");
  const client::SearchOptions options{.k = request["k"], .with_payload = false};
  OrExit(client.Health());
  return TimeCallsFor(request["seconds"], request["threads"], [&](size_t i) {
    OrExit(client.Search(name, queries.row(i % queries.rows()), options));
  });
}

double UnaryCalls(const Request& request) {
  Strings messages = request["hex_requests"];
  for (std::string& message : messages) message = absl::HexStringToBytes(message);
  return TimeUnaryCalls(request["address"], request["method"], messages, request["seconds"]);
}

double RunOnRawStore(const RawStore& store, const std::string& command, const Request& request) {
  const auto list = [&](const char* name) { return request[name].get<Strings>(); };
  if (command == "store_read") return store.Read(request["family"], list("ids"));
  if (command == "store_scan") {
    return store.Scan(request["family"], request["start"], request["count"]);
  }
  if (command == "store_write") return store.Write(list("families"), list("ids"), list("like"));
  SIXHOP_CHECK(command == "store_copy");
  return store.CopyTo(request["database"], list("families"), request["batch_bytes"]);
}

class Driver {
 public:
  Json Run(const Request& request) {
    const std::string command = request["command"];
    if (command == "versions") {
      return Strings{"Sixhop " SIXHOP_BENCH_VERSION " on " + std::string(Engine::SimdTarget()),
                     "g++ " __VERSION__, "RocksDB " + RocksDbVersion(),
                     "gRPC " SIXHOP_BENCH_GRPC_VERSION};
    }
    if (command == "raw_rocksdb") {
      return WriteRawRocksDb(request["folder"], request.matrix("vectors"), request["batch_points"]);
    }
    if (command == "store_open") {
      const Stopwatch watch;
      raw_store_.emplace(request["database"].get<std::string>());
      return watch.seconds();
    }
    if (command.starts_with("store_")) return RunOnRawStore(raw_store_.value(), command, request);
    if (command == "kernels") {
      return TimeKernels(request.matrix("sample"), request["rows"], request["sketch_bits"]);
    }
    if (command == "unary_calls") return UnaryCalls(request);
    if (command == "background_cpu_seconds") return OtherThreadsCpuSeconds();
    if (command == "search_over_grpc") return SearchOverGrpc(request);
    if (command == "search_under_load") {
      return SearchUnderLoad(request["load"], request.matrix("queries"));
    }
    if (command == "offer_load") {
      return OfferLoad(request["load"], request.matrix("queries"), request["calls_per_second"],
                       request["deadline_ms"], request["seconds"]);
    }
    if (command == "disable_avx512") {
      // The kernels are chosen once, so this must be the first command.
      hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
      return std::string(Engine::SimdTarget());
    }
    if (command == "open") {
      SIXHOP_CHECK(!store_);
      store_ = OrExit(OpenRocksStore(request["folder"].get<std::string>()));
      EngineOptions options;
      if (!request["bulk_build"]) options.min_bulk_vectors = std::numeric_limits<size_t>::max();
      options.audit_cpu_share =
          request.optional<double>("audit_cpu_share").value_or(options.audit_cpu_share);
      engine_ = OrExit(Engine::Open(*store_, options));
      return nullptr;
    }

    SIXHOP_CHECK(engine_);
    if (command == "close") {
      OrExit(engine_->Close());
      engine_.reset();
      store_.reset();
    } else if (command == "create") {
      CollectionConfig config{request["collection"], request["dimension"], Metric::kL2};
      if (request["scan_only"]) config.options.graph_threshold = kMaxShardPoints;
      OrExit(engine_->Create(config));
    } else if (command == "enable_lsh") {
      OrExit(engine_->Update(request["collection"].get<std::string>(), {.lsh = true}));
    } else if (command == "drop") {
      OrExit(engine_->Drop(request["collection"].get<std::string>()));
    } else {
      return RunOnCollection(command, request["collection"], request);
    }
    return nullptr;
  }

 private:
  Json RunOnCollection(const std::string& command, const std::string& name,
                       const Request& request) {
    const Collection collection = OrExit(engine_->Find(name));
    if (command == "upsert") {
      const Strings ids = request["ids"];
      const Strings payloads = request["payloads"];
      return UpsertAndIndex(collection, {ids, request.matrix("vectors"), payloads},
                            request["batch_points"]);
    }
    if (command == "search") {
      const Strings filters = request["filters"];
      return SearchEach(collection, request.matrix("queries"), OptionsOf(request), filters);
    }
    if (command == "search_cpu_seconds") {
      const Strings filters = request["filters"];
      const double start = ThreadCpuSeconds();
      SearchEach(collection, request.matrix("queries"), OptionsOf(request), filters);
      return ThreadCpuSeconds() - start;
    }
    if (command == "contrasts") {
      return Contrasts(collection, request.matrix("queries"), OptionsOf(request));
    }
    if (command == "generate_queries") {
      return QueriesOfContrast(collection, request["count"], request["contrast"]);
    }
    if (command == "search_exact_batch") {
      return SearchExactBatch(collection, request.matrix("queries"), OptionsOf(request));
    }
    if (command == "ingest") {
      const Strings ids = request["ids"];
      const Arrivals arrivals{
          {ids, request.matrix("vectors")}, request["batch_points"], request["points_per_second"]};
      return SearchDuringIngest(*engine_, name, request.matrix("queries"), OptionsOf(request),
                                request["idle_seconds"], arrivals);
    }
    if (command == "count_unreachable") return OrExit(collection.CountUnreachable());
    if (command == "memory_bytes") return OrExit(engine_->Describe(name)).memory_bytes;
    SIXHOP_CHECK(command == "wait_indexed");
    OrExit(collection.WaitIndexed());
    return nullptr;
  }

  std::optional<RawStore> raw_store_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace
}  // namespace bench
}  // namespace sixhop

int main() {
  std::ios::sync_with_stdio(false);
  sixhop::bench::Driver driver;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << driver.Run({line, std::cin}) << '\n' << std::flush;
  }
}
