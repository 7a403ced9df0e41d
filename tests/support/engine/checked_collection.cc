#include "tests/support/engine/checked_collection.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/brute_force.h"
#include "tests/support/engine/must.h"

namespace sixhop::test {
namespace {

using Where = CheckedCollection::Where;

std::string Describe(const absl::StatusOr<std::vector<uint64_t>>& outcome) {
  if (!outcome.ok()) return absl::StatusCodeToString(outcome.status().code());
  return absl::StrCat("[", absl::StrJoin(*outcome, ", "), "]");
}

void MustEqual(const char* what, uint64_t actual, uint64_t expected, Where where) {
  if (actual != expected) FailTest(absl::StrCat(what, " is ", actual, ", not ", expected), where);
}

Verdict MustPass(const BruteForce& judge, std::span<const float> query,
                 const SearchOptions& options, const SearchResult& result, Where where) {
  const absl::StatusOr<Verdict> verdict = judge.Judge(query, options, result);
  if (verdict.ok()) return *verdict;
  FailTest(absl::StrCat(verdict.status().message(), " (plan ",
                        static_cast<int>(result.diagnostics.plan), ", k ", options.k, ", ef ",
                        options.ef.value_or(0), ", filter ", std::string(options.filter), ")"),
           where);
}

}  // namespace

const char* NameOf(Metric metric) {
  return metric == Metric::kL2 ? "l2" : metric == Metric::kCosine ? "cosine" : "dot";
}

CheckedCollection::CheckedCollection(TestEngine& engine, const CollectionConfig& config)
    : engine_(engine), name_(config.name), reference_(config.dimension, config.metric) {
  Must(engine_->Create(config));
}

Collection CheckedCollection::handle() const { return Must(engine_->Find(name_)); }

CollectionInfo CheckedCollection::info() const { return Must(engine_->Describe(name_)); }

absl::StatusOr<std::vector<uint64_t>> CheckedCollection::Write(
    const std::vector<Operation>& operations, Where where) {
  absl::StatusOr<std::vector<uint64_t>> actual = handle().Write(operations, Patience());
  const std::string expected = Describe(reference_.Write(operations));
  if (Describe(actual) != expected) {
    FailTest(absl::StrCat("the write gave ", Describe(actual), ", not ", expected, ". ",
                          actual.status().message()),
             where);
  }
  return actual;
}

void CheckedCollection::Put(const std::vector<Point>& points, Where where) {
  Must(Write({UpsertOf(points)}, where), where);
}

void CheckedCollection::Remove(const std::vector<std::string>& ids, Where where) {
  Must(Write({Delete{SelectorOf(ids)}}, where), where);
}

void CheckedCollection::WaitIndexed(Where where) const {
  Must(handle().WaitIndexed(Patience()), where);
}

SearchResult CheckedCollection::Search(std::span<const float> query, const SearchOptions& options,
                                       Where where) const {
  SearchResult result = Must(handle().Search(query, options), where);
  MustPass({reference_.metric(), reference_.Select(options.filter)}, query, options, result, where);
  return result;
}

SearchResult CheckedCollection::SearchById(const std::string& id, const SearchOptions& options,
                                           Where where) const {
  SearchResult result = Must(handle().SearchById(id, options), where);
  const Point* origin = reference_.Find(id);
  if (origin == nullptr) FailTest("a search by a missing id succeeded", where);
  std::vector<const Point*> others = reference_.Select(options.filter);
  std::erase(others, origin);
  MustPass({reference_.metric(), others}, origin->vector, options, result, where);
  return result;
}

std::vector<SearchResult> CheckedCollection::SearchBatch(const Rows& queries,
                                                         const SearchOptions& options,
                                                         Where where) const {
  std::vector<SearchResult> results = Must(handle().SearchBatch(Flatten(queries), options), where);
  MustEqual("the number of results", results.size(), queries.size(), where);
  const BruteForce judge(reference_.metric(), reference_.Select(options.filter));
  for (size_t i = 0; i < queries.size(); ++i) {
    MustPass(judge, queries[i], options, results[i], where);
  }
  return results;
}

Tally CheckedCollection::Measure(const Rows& queries, const SearchOptions& options,
                                 Where where) const {
  const BruteForce judge(reference_.metric(), reference_.Select(options.filter));
  const Collection collection = handle();
  Tally tally;
  double squares = 0;
  for (const std::vector<float>& query : queries) {
    const SearchResult result = Must(collection.Search(query, options), where);
    const Verdict verdict = MustPass(judge, query, options, result, where);
    tally.recall += verdict.recall;
    squares += verdict.recall * verdict.recall;
    tally.distance_count += result.diagnostics.distance_count();
    tally.missed_nearest += verdict.found_nearest ? 0 : 1;
    tally.plans.insert(result.diagnostics.plan);
  }
  tally.recall /= queries.size();
  const double variance = std::max(0.0, squares / queries.size() - tally.recall * tally.recall);
  tally.recall_error = std::sqrt(variance / queries.size());
  tally.distance_count /= queries.size();
  return tally;
}

std::vector<std::vector<Point>> CheckedCollection::Scroll(ScrollRequest request,
                                                          Where where) const {
  std::vector<const Point*> matches = reference_.Select(request.filter);
  std::erase_if(matches, [&](const Point* point) { return point->id <= request.after; });
  std::vector<std::vector<Point>> pages;
  size_t seen = 0;
  for (bool more = true; more;) {
    ScrollResult page = Must(handle().Scroll(request), where);
    more = page.more;
    if (page.points.size() > request.limit || (more && page.points.empty())) {
      FailTest(absl::StrCat("a page holds ", page.points.size(), " points"), where);
    }
    for (const Point& point : page.points) {
      if (seen == matches.size() ||
          !SameBits(point, Projected(*matches[seen], request.projection))) {
        FailTest(absl::StrCat("scrolled point ", seen, " of ", matches.size(),
                              " is wrong: ", Quote(point.id), " with ", Quote(point.payload),
                              " (filter ", std::string(request.filter), ")"),
                 where);
      }
      request.after = matches[seen++]->id;
    }
    pages.push_back(std::move(page.points));
  }
  MustEqual("the number of points scrolled", seen, matches.size(), where);
  return pages;
}

void CheckedCollection::Verify(Where where) const {
  Scroll({.projection = {.vector = true}}, where);
  const std::vector<const Point*> points = reference_.Select();
  const auto has_vector = [](const Point* point) { return !point->vector.empty(); };
  MustEqual("the count", Must(handle().Count(""), where), points.size(), where);
  MustEqual("point_count", info().point_count, points.size(), where);
  MustEqual("vector_count", info().vector_count, std::ranges::count_if(points, has_vector), where);
}

std::vector<std::string> IdsOf(const SearchResult& result) {
  std::vector<std::string> ids;
  ids.reserve(result.hits.size());
  for (const Hit& hit : result.hits) ids.push_back(hit.point.id);
  return ids;
}

}  // namespace sixhop::test
