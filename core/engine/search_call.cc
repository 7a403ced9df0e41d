#include "core/engine/search_call.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/try_each.h"
#include "core/diagnostics/contrast.h"
#include "core/diagnostics/hole.h"
#include "core/engine/reader.h"
#include "core/model/validate.h"
#include "core/search/exact_batch.h"

namespace sixhop {
namespace {

constexpr size_t kQueriesPerTask = 8;

// About a millisecond of scanning codes.
constexpr uint64_t kMaxQuickCoordinates = 100'000'000;
constexpr uint32_t kMaxQuickK = 200;
constexpr uint64_t kMaxQuickPayloadBytes = 512 << 10;
constexpr size_t kMaxQuickFilterBytes = 1'024;

Searcher& ThreadSearcher() {
  thread_local Searcher searcher;
  return searcher;
}

bool HasTarget(const SearchOptions& options) { return !options.ef && !options.exact; }

Advice AdviceFor(Shard& shard, const View& view, const Census& census,
                 const SearchOptions& options) {
  return HasTarget(options) ? shard.monitor().tuning.Advise(view, census, options) : Advice();
}

absl::Status NotQuick() { return absl::AbortedError("the search is not quick"); }

bool IsQuickCost(const View& view, uint64_t codes) {
  return codes * view.vectors.codebook().coordinates() <= kMaxQuickCoordinates;
}

// Evaluating a filter takes time too, so this goes by the worst case.
bool IsQuickWithFilter(ShardMemory& memory, const Filter& filter, const SearchOptions& options) {
  const std::shared_ptr<const View> view = memory.view();
  const Census all = view->CensusOf(view->vector_count, /*filtered=*/false);
  // It may come to a scan of nearly all.
  const uint64_t cost = std::max(PlanSearch(all, options, options.k).cost, view->vector_count);
  const std::shared_lock lock(memory.index_mutex, std::try_to_lock);
  return lock && memory.contents().fields.Covers(filter) && IsQuickCost(*view, cost);
}

// Leaves the level that gave the answer in the space's census.
absl::StatusOr<std::span<const Neighbour>> SearchAsAdvised(SearchSpace& space, const Advice& advice,
                                                           std::span<const float> query, uint32_t k,
                                                           const SearchOptions& options,
                                                           const Cancellation& cancellation,
                                                           Diagnostics& diagnostics) {
  space.census.level = advice.level;
  SIXHOP_ASSIGN_OR_RETURN(
      std::span<const Neighbour> nearest,
      ThreadSearcher().Search(space, query, k, options, cancellation, diagnostics));
  const bool walked = diagnostics.plan == Plan::kWalk || diagnostics.plan == Plan::kFilteredWalk;
  if (!walked || nearest.empty() || nearest.back().distance <= advice.farthest) return nearest;

  const Diagnostics first = diagnostics;
  space.census.level = advice.second_level;
  SIXHOP_ASSIGN_OR_RETURN(
      nearest, ThreadSearcher().Search(space, query, k, options, cancellation, diagnostics));
  if (diagnostics.plan == Plan::kScan) diagnostics.plan = Plan::kWalkThenScan;
  diagnostics.sketch_distance_count += first.sketch_distance_count;
  diagnostics.code_distance_count += first.code_distance_count;
  diagnostics.exact_distance_count += first.exact_distance_count;
  return nearest;
}

}  // namespace

absl::Status SearchCall::Begin(Shard& shard, const std::string_view* stored_id) {
  shard_ = &shard;
  SIXHOP_RETURN_IF_ERROR(ValidateSearchOptions(options_));
  const bool quick = pace_ == Pace::kQuick;
  if (quick && (!shard.ready() || options_.k > kMaxQuickK ||
                options_.filter.size() > kMaxQuickFilterBytes)) {
    return NotQuick();
  }
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation_));
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> filter, ParseFilter(options_.filter));
  if (quick && filter && !IsQuickWithFilter(shard.memory(), *filter, options_)) return NotQuick();

  Selecting::LookUp look_up;
  if (stored_id != nullptr) {
    SIXHOP_RETURN_IF_ERROR(ValidateId(*stored_id));
    if (quick && !std::shared_lock(shard.memory().index_mutex, std::try_to_lock)) return NotQuick();
    look_up = [&](const Contents& contents, const Selection&) {
      excluded_ = contents.ids.Find(*stored_id);
    };
  }
  SIXHOP_ASSIGN_OR_RETURN(
      selection_,
      shard.selecting().SelectVectors(filter, options_.projection.payload, cancellation_, look_up));
  if (stored_id != nullptr && excluded_ == kNoSlot) {
    return absl::NotFoundError("id " + Quote(*stored_id) + " does not exist");
  }
  if (stored_id != nullptr && !view().searchable->Test(excluded_)) {
    return absl::FailedPreconditionError("id " + Quote(*stored_id) +
                                         " has no vector to search near");
  }
  if (quick && options_.projection.payload &&
      options_.k * view().mean_payload_bytes > kMaxQuickPayloadBytes) {
    return NotQuick();
  }
  Census census = selection_.space().census;
  advice_ = AdviceFor(shard, view(), census, options_);
  census.level = advice_.level;
  if (quick && !filter && !IsQuickCost(view(), PlanSearch(census, options_, options_.k).cost)) {
    return NotQuick();
  }
  if (options_.diagnostics && !options_.exact && !census.dot &&
      options_.filter.size() <= Tuning::kMaxFilterBytes) {
    moments_ = shard.monitor().moments.Find(view(), census.filtered ? options_.filter : "",
                                            census.matches);
  }
  return absl::OkStatus();
}

absl::StatusOr<SearchResult> SearchCall::Search(std::span<const float> query) {
  SIXHOP_RETURN_IF_ERROR(cancellation_.Check());
  SearchSpace space = this->space();
  SearchResult result;
  Diagnostics& diagnostics = result.diagnostics;
  const Clock::time_point start = options_.diagnostics ? Clock::now() : Clock::time_point();
  SIXHOP_ASSIGN_OR_RETURN(
      const std::span<const Neighbour> nearest,
      SearchAsAdvised(space, advice_, query, wanted(), options_, cancellation_, diagnostics));
  const std::span<const Neighbour> hits =
      nearest.first(std::min<size_t>(nearest.size(), options_.k));

  SearchMonitor& monitor = shard_->monitor();
  const bool audited = monitor.inbox.open() && HasTarget(options_) && !options_.max_distance &&
                       !hits.empty() && options_.filter.size() <= Tuning::kMaxFilterBytes;
  if (options_.diagnostics) {
    diagnostics.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    diagnostics.relative_contrast = Contrast(space, hits);
    diagnostics.local_intrinsic_dimension =
        LocalIntrinsicDimension(view().vectors.codebook().metric(), hits);
  }
  const std::optional<double> contrast =
      audited && !options_.diagnostics ? Contrast(space, hits) : diagnostics.relative_contrast;
  SIXHOP_RETURN_IF_ERROR(Finish(nearest, result));
  if (contrast) monitor.counters.CountContrast(*contrast);
  if (audited) {
    monitor.inbox.Offer({{query.begin(), query.end()},
                         std::string(excluded_ == kNoSlot ? "" : view().points.id(excluded_)),
                         std::string(options_.filter),
                         options_.k,
                         options_.target_recall.value_or(view().options.target_recall),
                         space.census.level},
                        view().vector_count);
  }
  return result;
}

absl::StatusOr<std::vector<SearchResult>> SearchCall::SearchBatch(std::span<const float> queries) {
  const size_t dimension = view().vectors.codebook().dimension();
  std::vector<SearchResult> results(queries.size() / dimension);
  ThreadPool& threads = shard_->threads();
  // The matrix product skips most distances, and exact contrast needs them all.
  const bool together =
      options_.exact && !options_.diagnostics && results.size() >= kMinExactBatchQueries;
  const size_t group =
      together ? std::min(kExactBatchQueries, (results.size() - 1) / threads.size() + 1) : 1;
  const auto answer = [&](size_t i) -> absl::Status {
    const size_t first = i * group;
    const size_t count = std::min(group, results.size() - first);
    const std::span<const float> part = queries.subspan(first * dimension, count * dimension);
    if (together) return SearchTogether(part, std::span(results).subspan(first, count));
    SIXHOP_ASSIGN_OR_RETURN(results[first], Search(part));
    return absl::OkStatus();
  };
  const size_t groups = (results.size() + group - 1) / group;
  SIXHOP_RETURN_IF_ERROR(TryEach(threads, groups, together ? 1 : kQueriesPerTask, answer));
  return results;
}

absl::StatusOr<std::span<const Neighbour>> SearchCall::Nearest(std::span<const float> query,
                                                               const SearchOptions& options,
                                                               Slot excluded,
                                                               Diagnostics& diagnostics) const {
  SIXHOP_RETURN_IF_ERROR(cancellation_.Check());
  SearchSpace space = selection_.space(excluded);
  const Advice advice = AdviceFor(*shard_, view(), selection_.space().census, options);
  const Hole hole = HoleAt(space, excluded, options.k);
  space.census.hole = &hole;
  return SearchAsAdvised(space, advice, query, options.k, options, cancellation_, diagnostics);
}

absl::Status SearchCall::SearchTogether(std::span<const float> queries,
                                        std::span<SearchResult> results) {
  Scorer::Counts counts;
  SIXHOP_ASSIGN_OR_RETURN(
      const std::vector<std::vector<Neighbour>> answers,
      SearchExactly(space(), queries, wanted(), options_.max_distance.value_or(kInfinity),
                    cancellation_, &counts));
  for (size_t i = 0; i < results.size(); ++i) {
    results[i].diagnostics = {.plan = Plan::kExact,
                              .code_distance_count = counts.code / results.size(),
                              .exact_distance_count = counts.exact / results.size(),
                              .vector_count = view().vector_count,
                              .match_count = selection_.count};
    SIXHOP_RETURN_IF_ERROR(Finish(answers[i], results[i]));
  }
  return absl::OkStatus();
}

std::optional<double> SearchCall::Contrast(const SearchSpace& space,
                                           std::span<const Neighbour> nearest) const {
  if (space.census.dot || nearest.empty()) return std::nullopt;
  Searcher& searcher = ThreadSearcher();
  const double mean = options_.exact
                          ? searcher.distance_sum() / space.census.matches
                          : EstimateMeanDistance(space, moments_.get(), searcher.scorer());
  if (!space.vectors.status().ok()) return std::nullopt;
  return RelativeContrast(space.vectors.codebook().metric(), mean, nearest);
}

absl::Status SearchCall::Finish(std::span<const Neighbour> nearest, SearchResult& result) {
  thread_local std::vector<Slot> slots;
  result.truncated = nearest.size() > options_.k;
  slots.resize(std::min<size_t>(nearest.size(), options_.k));
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = nearest[i].slot;
  SIXHOP_ASSIGN_OR_RETURN(Page page,
                          ReadPoints(selection_.selection.reading, slots, options_.projection));
  std::vector<Point>& points = page.points;
  const size_t reply_bytes = reply_bytes_ += page.bytes;
  if (reply_bytes > options_.projection.max_bytes || points.size() < slots.size()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the reply would pass ", options_.projection.max_bytes,
        " bytes; lower k, send fewer queries, leave out vectors or payloads, or raise both "
        "max_reply_bytes and the client's receive limit"));
  }
  result.hits.reserve(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    result.hits.push_back({std::move(points[i]), nearest[i].distance});
  }
  shard_->monitor().counters.CountSearch(result.diagnostics);
  return absl::OkStatus();
}

}  // namespace sixhop
