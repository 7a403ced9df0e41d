// Fails each file call of an operation in turn, cuts the power, and checks what is left.
#include <gtest/gtest.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "core/engine/backup.h"
#include "core/engine/engine.h"
#include "core/engine/shard.h"
#include "core/engine/verify.h"
#include "tests/storage/faulty_disk.h"
#include "tests/support/engine/must.h"
#include "tests/support/random_data.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {
namespace {

namespace fs = std::filesystem;
using Fault = FaultyDisk::Fault;
// By collection and id: the bytes of the vector, and the payload.
using Everything = std::map<std::string, std::map<std::string, std::string>>;

// So long that a write spans several blocks of the log, and that a graph is a table of its own.
constexpr uint32_t kDimension = 16'384;

// An engine on RocksDB on a FaultyDisk.
class Machine {
 public:
  // Starts from a copy of a data folder, if one is given.
  explicit Machine(const fs::path& original = {}) {
    if (!original.empty()) fs::copy(original, folder(), fs::copy_options::recursive);
  }
  ~Machine() { LosePower(0); }

  fs::path folder() const { return scratch_.path() / "data"; }
  Engine& engine() { return *engine_; }

  // Returns once every collection has loaded.
  absl::Status Start() {
    engine_.reset();
    store_.reset();
    SIXHOP_ASSIGN_OR_RETURN(store_, OpenRocksStore(folder(), {.file_system = disk.FileSystem()}));
    SIXHOP_ASSIGN_OR_RETURN(engine_, Engine::Open(*store_, {.threads = 1}));
    for (const CollectionInfo& info : engine_->List({}, 10)) {
      SIXHOP_RETURN_IF_ERROR(engine_->Find(info.config.name)->Count({}).status());
    }
    return absl::OkStatus();
  }

  void LosePower(double kept_share) {
    disk.fault = Fault::kPowerOff;
    engine_.reset();
    store_.reset();
    disk.DiscardUnsynced(kept_share);
    disk.Heal();
  }

  // Deletes point 0, and writes two points from `first_id`, in one batch.
  absl::Status Write(const std::string& name, size_t first_id) {
    const std::vector<Point> points = MakePoints(RandomData(first_id).Gaussian(2, kDimension),
                                                 first_id, [](size_t i) { return Field("t", i); });
    const std::vector<Operation> batch = {Delete{{.ids = {"0"}}}, UpsertOf(points)};
    SIXHOP_ASSIGN_OR_RETURN(const Collection collection, engine_->Find(name));
    return collection.Write(batch).status();
  }

  absl::Status SaveGraph() {
    Shard& shard = engine_->Find("docs")->shard();
    return shard.BetweenSteps({}, [&] { return shard.SaveGraph(); });
  }

  // Fails for any damage, and for rows that belong to no collection.
  absl::StatusOr<Everything> Read() {
    Everything all;
    for (const CollectionInfo& info : engine_->List({}, 10)) {
      const Collection collection = *engine_->Find(info.config.name);
      SIXHOP_ASSIGN_OR_RETURN(const Verification checked, Verify(collection));
      if (!checked.problems.empty()) return absl::DataLossError(checked.problems.front());
      SIXHOP_ASSIGN_OR_RETURN(const ScrollResult page,
                              collection.Scroll({.projection = {.vector = true}}));
      auto& points = all[info.config.name];
      for (const Point& point : page.points) {
        points[point.id].assign(reinterpret_cast<const char*>(point.vector.data()),
                                point.vector.size() * sizeof(float)) += point.payload;
      }
    }
    SIXHOP_ASSIGN_OR_RETURN(const Catalog catalog, store_->ReadCatalog());
    for (ShardId shard = 1; shard <= catalog.next_shard; ++shard) {
      if (std::ranges::contains(catalog.collections, shard, &CollectionRecord::shard)) continue;
      SIXHOP_RETURN_IF_ERROR(store_->Snapshot(shard)->ScanPoints(
          [](const StoredPoint&) { return absl::DataLossError("rows were left behind"); }));
    }
    return all;
  }

  FaultyDisk disk;

 private:
  ScratchFolder scratch_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
};

CollectionConfig ConfigOf(const std::string& name) {
  return {name, kDimension, Metric::kL2, {.graph_threshold = 0}};
}

// A folder with tables, a stored graph and a log, and a backup of one of its collections.
struct Original {
  Original() {
    Must(machine.Start());
    for (const char* name : {"docs", "other"}) {
      Must(machine.engine().Create(ConfigOf(name)));
      Must(machine.Write(name, 0));
    }
    Must(machine.engine().Find("docs")->WaitIndexed());
    Must(WriteBackup(*machine.engine().Find("docs"), [&](std::string_view piece, uint64_t) {
      backup += piece;
      return absl::OkStatus();
    }));
    Must(machine.Start());
    Must(machine.Write("other", 1));
    machine.LosePower(0);
    fs::remove(machine.folder() / "reserve");
  }

  Machine machine;
  std::string backup;
};

Original& TheOriginal() {
  static Original original;
  return original;
}

struct Scenario {
  const char* name;
  std::function<absl::Status(Machine&)> run;
  // Null if `run` starts the machine.
  std::function<absl::Status(Machine&)> prepare = &Machine::Start;
};

const Scenario kWrite = {"Write", [](Machine& machine) { return machine.Write("docs", 1); }};
const Scenario kDrop = {"Drop", [](Machine& machine) { return machine.engine().Drop("other"); }};
const Scenario kSnapshot = {"Snapshot", &Machine::SaveGraph, [](Machine& machine) {
                              SIXHOP_RETURN_IF_ERROR(machine.Start());
                              SIXHOP_RETURN_IF_ERROR(machine.Write("docs", 1));
                              return machine.engine().Find("docs")->WaitIndexed();
                            }};
const Scenario kRestore = {
    "Restore", [](Machine& machine) {
      std::string rest = TheOriginal().backup;
      return machine.engine().Restore("copy", [&] { return std::exchange(rest, {}); }).status();
    }};
const Scenario kOpen = {"Open", &Machine::Start, nullptr};

// Returns the number of calls that were failed, or the first breach of the contract.
absl::StatusOr<int> Sweep(const Scenario& scenario, Fault fault, bool syncing = true) {
  const fs::path original = TheOriginal().machine.folder();
  Machine sound(original);
  Must(scenario.prepare ? scenario.prepare(sound) : sound.Start());
  const Everything before = Must(sound.Read());
  Must(scenario.run(sound));
  const Everything after = Must(sound.Read());

  for (int call = 0;; ++call) {
    const auto breach = [&](const absl::Status& status) {
      return Annotate(status, absl::StrCat("with a fault at call ", call));
    };
    Machine machine(original);
    machine.disk.skip_log_syncs = !syncing;
    if (scenario.prepare) Must(scenario.prepare(machine));
    machine.disk.FaultAfter(call, fault);
    const absl::Status outcome = scenario.run(machine);
    // The fault may have met background work, which fails the store as a whole.
    if (!outcome.ok() && !absl::IsUnavailable(outcome) &&
        !(fault == Fault::kFull && absl::IsResourceExhausted(outcome))) {
      return breach(Annotate(outcome, "a wrong code"));
    }
    const bool recovers = fault != Fault::kPowerOff;
    const bool reached = recovers ? machine.disk.Heal() : machine.disk.fault == fault;
    const bool acknowledged = outcome.ok() && (recovers || !reached);
    if (recovers) {
      if (!scenario.prepare && !outcome.ok()) SIXHOP_RETURN_IF_ERROR(breach(machine.Start()));
      if (!Eventually([&] { return machine.engine().Create(ConfigOf("later")).ok(); })) {
        return breach(absl::UnavailableError("changes do not resume"));
      }
    }

    machine.LosePower(call % 2 * 0.5);
    SIXHOP_RETURN_IF_ERROR(breach(machine.Start()));
    absl::StatusOr<Everything> found = machine.Read();
    SIXHOP_RETURN_IF_ERROR(breach(found.status()));
    if ((recovers && found->erase("later") == 0) || (acknowledged && *found != after)) {
      return breach(absl::DataLossError("an acknowledged change is lost"));
    }
    if (*found != before && *found != after) {
      return breach(absl::DataLossError("a change is stored in part"));
    }
    if (!reached) return call;
  }
}

class EveryCall : public testing::TestWithParam<const Scenario*> {
 protected:
  static void ExpectNothingLost(Fault fault) {
    const int calls = Must(Sweep(*GetParam(), fault));
    EXPECT_GE(calls, 2);
    RecordProperty("calls", calls);
  }
};

TEST_P(EveryCall, LosesPower) { ExpectNothingLost(Fault::kPowerOff); }
TEST_P(EveryCall, MeetsAnIoError) { ExpectNothingLost(Fault::kIoError); }
TEST_P(EveryCall, FindsTheDiskFull) { ExpectNothingLost(Fault::kFull); }

INSTANTIATE_TEST_SUITE_P(Of, EveryCall,
                         testing::Values(&kWrite, &kDrop, &kSnapshot, &kRestore, &kOpen),
                         [](const auto& info) { return info.param->name; });

TEST(Sweep, FailsWhenSyncingIsOff) {
  for (const Scenario* scenario : {&kWrite, &kDrop, &kRestore}) {
    EXPECT_TRUE(Fails(Sweep(*scenario, Fault::kPowerOff, /*syncing=*/false), kDataLoss))
        << scenario->name;
  }
}

}  // namespace
}  // namespace sixhop::test
