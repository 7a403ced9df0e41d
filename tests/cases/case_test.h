// What the cases share. Each is a kind of fault that users have met in vector databases.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>

#include "tests/support/engine/checked_collection.h"
#include "tests/support/engine/must.h"
#include "tests/support/memory_store.h"

namespace sixhop::test {

inline constexpr size_t kQueries = 200;
// The pool of a filtered search that is made to walk.
inline constexpr uint32_t kForcedEf = 256;

// Whether the recall meets the default target. It may be 0.005 below, and further by what chance
// explains in so few queries, but never below 0.95.
testing::AssertionResult MeetsTarget(const Tally& tally);

// For an engine that gives the same graph and the same efforts in every run: it has one thread, and
// no time for the audit.
EngineOptions RepeatableOptions();

// The first search of a kind starts its calibration. This waits for that, and then measures.
Tally MeasureCalibrated(const CheckedCollection& collection, const Rows& queries,
                        const SearchOptions& search = {},
                        CheckedCollection::Where where = CheckedCollection::Where::current());

// Under the defaults a small collection is only scanned, which would hide the graph's faults. So
// all routes but the first force a graph: linked one by one, or built in bulk wherever there are a
// few vectors, and then also with the prefilter and with compact memory.
enum class Route { kPlannerFree, kInserted, kBulk, kLsh, kCompact };
EngineOptions EngineOptionsOf(Route route);
void PrintTo(Route route, std::ostream* out);

// Runs a case by every route.
class Case : public testing::TestWithParam<Route> {
 protected:
  using Where = CheckedCollection::Where;

  bool forced() const { return GetParam() != Route::kPlannerFree; }
  CollectionOptions options() const;
  CheckedCollection Create(uint32_t dimension, Metric metric = Metric::kL2);
  // Creates a collection of the first point's dimension, and writes the points in one call.
  CheckedCollection Load(const std::vector<Point>& points, Metric metric = Metric::kL2);
  // Waits for background work. Then every vector must be linked and reachable.
  static void Settle(const CheckedCollection& collection, Where where = Where::current());
  // The same options, with a walk forced if the route says so.
  SearchOptions Routed(SearchOptions search) const;

  // Settles, and expects the default target recall. A free planner must reach it
  // before the collection has settled too, and a forced graph also in a walk under the filter.
  void ExpectTargetRecall(const CheckedCollection& collection, const Rows& queries,
                          const SearchOptions& search = {}, Where where = Where::current()) const;

  MemoryStore store_;
  TestEngine engine_{store_, EngineOptionsOf(GetParam())};
  RandomData random_{1};

 private:
  int created_ = 0;
};

}  // namespace sixhop::test
