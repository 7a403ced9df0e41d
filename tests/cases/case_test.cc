#include "tests/cases/case_test.h"

#include <algorithm>

namespace sixhop::test {

testing::AssertionResult MeetsTarget(const Tally& tally) {
  constexpr double kShortfall = 0.005;
  constexpr double kStandardErrors = 2.5;
  constexpr double kLeastRecall = 0.95;
  const double least = std::max(kLeastRecall, CollectionOptions().target_recall - kShortfall -
                                                  kStandardErrors * tally.recall_error);
  return testing::AssertionResult(tally.recall >= least)
         << "recall " << tally.recall << " against " << least << ", with " << tally.distance_count
         << " distances a query";
}

Tally MeasureCalibrated(const CheckedCollection& collection, const Rows& queries,
                        const SearchOptions& search, CheckedCollection::Where where) {
  Must(collection.handle().Search(queries[0], search), where);
  collection.WaitIndexed(where);
  return collection.Measure(queries, search, where);
}

void PrintTo(Route route, std::ostream* out) {
  constexpr const char* kNames[] = {"PlannerFree", "Inserted", "Bulk", "Lsh", "Compact"};
  *out << kNames[static_cast<int>(route)];
}

EngineOptions RepeatableOptions() { return {.threads = 1, .audit_cpu_share = 1e-7}; }

EngineOptions EngineOptionsOf(Route route) {
  if (route == Route::kPlannerFree) return {};
  EngineOptions options = RepeatableOptions();
  options.min_bulk_vectors = route == Route::kInserted ? SIZE_MAX : 200;
  return options;
}

CollectionOptions Case::options() const {
  if (!forced()) return {};
  return {.graph_threshold = 0,
          .lsh = GetParam() == Route::kLsh,
          .memory = GetParam() == Route::kCompact ? Memory::kCompact : Memory::kResident};
}

CheckedCollection Case::Create(uint32_t dimension, Metric metric) {
  return {engine_, {NameOf(metric) + std::to_string(++created_), dimension, metric, options()}};
}

CheckedCollection Case::Load(const std::vector<Point>& points, Metric metric) {
  CheckedCollection collection = Create(points.front().vector.size(), metric);
  collection.Put(points);
  return collection;
}

void Case::Settle(const CheckedCollection& collection, Where where) {
  const testing::ScopedTrace trace(where.file_name(), where.line(), collection.name());
  collection.WaitIndexed(where);
  EXPECT_EQ(collection.info().pending_count, 0);
  EXPECT_EQ(Must(collection.handle().CountUnreachable()), 0);
}

SearchOptions Case::Routed(SearchOptions search) const {
  if (forced() && !search.filter.empty()) search.ef = kForcedEf;
  return search;
}

void Case::ExpectTargetRecall(const CheckedCollection& collection, const Rows& queries,
                              const SearchOptions& search, Where where) const {
  const testing::ScopedTrace trace(
      where.file_name(), where.line(),
      testing::Message() << collection.name() << ", k " << search.k << " " << search.filter);
  if (!forced() && !collection.info().indexed) {
    EXPECT_TRUE(MeetsTarget(collection.Measure(queries, search, where))) << "at once";
  }
  Settle(collection, where);
  Tally tally = MeasureCalibrated(collection, queries, search, where);
  EXPECT_TRUE(MeetsTarget(tally)) << "settled";
  if (!forced()) return;
  // Calibration may find a scan cheaper, and the graph must still be sound.
  if (!search.filter.empty() || tally.plans.contains(Plan::kScan)) {
    SearchOptions walk = search;
    walk.ef = kForcedEf;
    tally = collection.Measure(queries, walk, where);
    EXPECT_TRUE(MeetsTarget(tally)) << "in a forced walk";
  }
  // When every match is a hit there is nothing to seek.
  if (collection.Search(queries[0], search).diagnostics.match_count > search.k) {
    EXPECT_FALSE(tally.plans.contains(Plan::kScan)) << "a search passed the graph by";
  }
}

INSTANTIATE_TEST_SUITE_P(, Case,
                         testing::Values(Route::kPlannerFree, Route::kInserted, Route::kBulk,
                                         Route::kLsh, Route::kCompact),
                         testing::PrintToStringParamName());

}  // namespace sixhop::test
