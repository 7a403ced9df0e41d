#pragma once

#include <cstdint>
#include <set>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "tests/support/engine/reference.h"
#include "tests/support/engine/test_engine.h"
#include "tests/support/random_data.h"

namespace sixhop::test {

inline constexpr Metric kMetrics[] = {Metric::kL2, Metric::kCosine, Metric::kDot};
const char* NameOf(Metric metric);

// Over a set of queries.
struct Tally {
  double recall = 0;          // The mean.
  double recall_error = 0;    // Its standard error.
  double distance_count = 0;  // The mean.
  size_t missed_nearest = 0;  // Queries whose hits lack the nearest point.
  std::set<Plan> plans;
};

// A collection and its Reference, written together. Any difference between them, and any search
// result that BruteForce rejects, ends the test. It stays valid across restarts of its engine.
// The const calls may run concurrently.
class CheckedCollection {
 public:
  using Where = std::source_location;

  // Creates the collection.
  CheckedCollection(TestEngine& engine, const CollectionConfig& config);

  const std::string& name() const { return name_; }
  Collection handle() const;
  CollectionInfo info() const;
  // To record a write that went through handle().
  Reference& reference() { return reference_; }

  // Returns the engine's answer, which may be a refusal if the reference refuses likewise.
  absl::StatusOr<std::vector<uint64_t>> Write(const std::vector<Operation>& operations,
                                              Where where = Where::current());
  void Put(const std::vector<Point>& points, Where where = Where::current());
  void Remove(const std::vector<std::string>& ids, Where where = Where::current());
  void WaitIndexed(Where where = Where::current()) const;

  SearchResult Search(std::span<const float> query, const SearchOptions& options = {},
                      Where where = Where::current()) const;
  SearchResult SearchById(const std::string& id, const SearchOptions& options = {},
                          Where where = Where::current()) const;
  std::vector<SearchResult> SearchBatch(const Rows& queries, const SearchOptions& options = {},
                                        Where where = Where::current()) const;
  // One Search for each query.
  Tally Measure(const Rows& queries, const SearchOptions& options = {},
                Where where = Where::current()) const;

  // Follows the pages to the end. Together they must hold the matches, bit for bit.
  std::vector<std::vector<Point>> Scroll(ScrollRequest request,
                                         Where where = Where::current()) const;
  // Compares every point, and every count.
  void Verify(Where where = Where::current()) const;

 private:
  TestEngine& engine_;
  std::string name_;
  Reference reference_;
};

std::vector<std::string> IdsOf(const SearchResult& result);

}  // namespace sixhop::test
