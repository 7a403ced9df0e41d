// Random writes, reads and restarts, held to a map with brute force. SIXHOP_SEED=N starts at
// another seed. A seed replays the requests; when background work runs is left to the threads.
#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "storage/rocks_store.h"
#include "tests/support/brute_force.h"
#include "tests/support/engine/checked_collection.h"
#include "tests/support/engine/must.h"
#include "tests/support/memory_store.h"
#include "tests/support/random_requests.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {
namespace {

constexpr int kSteps = 600;

using Stop = TestEngine::Stop;

// Ends the engine, and starts it on what the store has kept.
using Reopen = std::function<void(TestEngine& engine, Stop stop)>;

class Simulation {
 public:
  Simulation(Store& store, Reopen reopen, Metric metric, uint64_t seed)
      : reopen_(std::move(reopen)),
        random_(seed * 3 + static_cast<uint64_t>(metric)),
        dimension_(2 + random_.Below(35)),
        requests_(random_, dimension_),
        engine_(store, {.threads = 1 + random_.Below(3), .min_bulk_vectors = 100}),
        collection_(engine_, {"model", dimension_, metric, {.graph_threshold = 0}}) {}

  void Run() {
    for (int step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      const size_t draw = random_.Below(100);
      if (draw < 40) {
        Write();
      } else if (draw < 70) {
        Search();
      } else if (draw < 82) {
        Read();
      } else if (draw < 94) {
        Settle();
      } else if (draw < 97) {
        Reconfigure();
      } else {
        Restart(random_.Below(2) == 0 ? Stop::kClose : Stop::kAbandon);
      }
    }
    Restart(Stop::kAbandon);
    Settle();
    EXPECT_GE(recall_sum_ / recall_count_, 0.95);
  }

 private:
  void Write() { collection_.Write(requests_.Batch()).IgnoreError(); }

  void Search() {
    const SearchOptions options = requests_.Search();
    const Rows queries = {requests_.Vector(), requests_.Vector()};
    const double recall = collection_.Measure(queries, options).recall;
    if (!options.ef) {
      recall_sum_ += recall;
      ++recall_count_;
    }
    collection_.SearchBatch(queries, options);
    const std::string id(requests_.Id());
    const Point* origin = collection_.reference().Find(id);
    if (origin != nullptr && !origin->vector.empty()) {
      collection_.SearchById(id, options);
    } else {
      EXPECT_FALSE(collection_.handle().SearchById(id, options).ok()) << id;
    }
  }

  void Read() {
    const Projection projection = requests_.AnyProjection();
    const std::string_view filter = requests_.Filter();
    const Reference& reference = collection_.reference();
    EXPECT_EQ(Must(collection_.handle().Count(filter)), reference.Select(filter).size()) << filter;
    collection_.Scroll({.filter = filter,
                        .after = random_.Below(2) == 0 ? "" : requests_.Id(),
                        .limit = static_cast<uint32_t>(10 + random_.Below(200)),
                        .projection = projection});

    std::vector<std::string_view> ids;
    std::vector<Point> expected;
    while (ids.size() < 20) {
      const Point* point = reference.Find(ids.emplace_back(requests_.Id()));
      if (point != nullptr) expected.push_back(Projected(*point, projection));
    }
    EXPECT_TRUE(Must(collection_.handle().Get(ids, projection)).points == expected);
  }

  void Settle() {
    collection_.WaitIndexed();
    EXPECT_EQ(collection_.info().pending_count, 0);
    EXPECT_EQ(Must(collection_.handle().CountUnreachable()), 0);
  }

  void Reconfigure() {
    const size_t draw = random_.Below(4);
    if (draw == 0) return Must(collection_.handle().Rebuild());
    OptionsUpdate update;
    if (draw == 1) update.m = 8 + random_.Below(16);
    update.graph_threshold = draw == 2 ? random_.Below(500) : 0;
    update.lsh = random_.Below(2) == 0;
    update.memory = random_.Below(2) == 0 ? Memory::kCompact : Memory::kResident;
    Must(engine_->Update(collection_.name(), update));
  }

  void Restart(Stop stop) {
    for (const absl::Status& error : engine_.errors()) ADD_FAILURE() << error;
    reopen_(engine_, stop);
    collection_.Verify();
  }

  Reopen reopen_;
  RandomData random_;
  uint32_t dimension_;
  RandomRequests requests_;
  TestEngine engine_;
  CheckedCollection collection_;
  double recall_sum_ = 0;
  int recall_count_ = 0;
};

class Model : public testing::TestWithParam<Metric> {
 protected:
  static void ForEachSeed(uint64_t count, const std::function<void(uint64_t)>& run) {
    const char* given = std::getenv("SIXHOP_SEED");
    const uint64_t first = given == nullptr ? 1 : std::stoull(given);
    for (uint64_t seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE("SIXHOP_SEED=" + std::to_string(seed));
      run(seed);
    }
  }
};

TEST_P(Model, InMemory) {
  ForEachSeed(6, [](uint64_t seed) {
    auto store = std::make_unique<MemoryStore>();
    const Reopen reopen = [&](TestEngine& engine, Stop stop) {
      // An image taken while the engine runs may catch its background work halfway.
      std::unique_ptr<MemoryStore> image = store->CrashImage();
      engine.Shut(stop);
      if (stop == Stop::kAbandon) store = std::move(image);
      engine.Start(*store);
    };
    Simulation(*store, reopen, GetParam(), seed).Run();
  });
}

TEST_P(Model, OnRocksDb) {
  ForEachSeed(1, [](uint64_t seed) {
    const ScratchFolder folder;
    auto store = Must(OpenRocksStore(folder.path()));
    const Reopen reopen = [&](TestEngine& engine, Stop stop) {
      engine.Shut(stop);
      store.reset();
      store = Must(OpenRocksStore(folder.path()));
      engine.Start(*store);
    };
    Simulation(*store, reopen, GetParam(), seed).Run();
  });
}

INSTANTIATE_TEST_SUITE_P(, Model, testing::ValuesIn(kMetrics),
                         [](const auto& test) { return NameOf(test.param); });

}  // namespace
}  // namespace sixhop::test
