#pragma once

#include <gtest/gtest.h>

#include <future>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/engine/checked_collection.h"
#include "tests/support/engine/must.h"
#include "tests/support/memory_store.h"

namespace sixhop::test {

inline constexpr uint32_t kDimension = 8;

using Call = MemoryStore::Call;
using When = MemoryStore::When;
using Stop = TestEngine::Stop;
using Ids = std::vector<std::string>;
using Counts = std::vector<uint64_t>;

template <class Work>
auto InBackground(Work work) {
  return std::async(std::launch::async, std::move(work));
}

// An engine in memory with one empty collection, "docs", which has a graph at any size.
class EngineFixture : public testing::Test {
 protected:
  ~EngineFixture() override { store_gate_.Open(); }

  // Random points with ids from `first_id`, whose field "t" is the id mod 10.
  std::vector<Point> Points(size_t count, size_t first_id = 0) {
    return MakePoints(Queries(count), first_id, [](size_t i) { return Field("t", i % 10); });
  }
  Rows Queries(size_t count) { return random_.Gaussian(count, kDimension); }

  // Writes such points to "docs", and waits until they are linked.
  void Fill(size_t count, size_t first_id = 0) {
    docs_.Put(Points(count, first_id));
    docs_.WaitIndexed();
  }

  // Makes those calls of the store wait at store_gate_, and closes it.
  void Block(Call call, When when = When::kBefore) {
    store_gate_.Close();
    store_.SetHook(call, when, [this] {
      store_gate_.Pass();
      return absl::OkStatus();
    });
  }

  // Makes every kind of read of "docs", and holds it to the reference.
  void ExpectReadsAreRight() {
    const Rows queries = Queries(20);
    EXPECT_GE(docs_.Measure(queries).recall, 0.95);
    EXPECT_GE(docs_.Measure(queries, {.filter = R"({"t":{"$lt":5}})"}).recall, 0.95);
    docs_.SearchBatch(queries);
    docs_.Verify();
  }

  Gate store_gate_;
  MemoryStore store_;
  // Two threads on any machine, so that blocking one piece of background work leaves a thread.
  TestEngine engine_{store_, {.threads = 2}};
  CheckedCollection docs_{engine_, {"docs", kDimension, Metric::kL2, {.graph_threshold = 0}}};
  RandomData random_{1};
};

}  // namespace sixhop::test
