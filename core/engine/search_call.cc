#include "core/engine/search_call.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/thread_pool.h"
#include "core/engine/reader.h"
#include "core/model/validate.h"
#include "core/search/searcher.h"

namespace sixhop {
namespace {

// About a millisecond of scanning codes.
constexpr uint64_t kMaxQuickCoordinates = 100'000'000;
constexpr uint32_t kMaxQuickK = 200;
constexpr size_t kMaxQuickFilterBytes = 1'024;

}  // namespace

absl::Status SearchCall::Begin(const Selecting& selecting, const std::string_view* stored_id) {
  SIXHOP_RETURN_IF_ERROR(ValidateSearchOptions(options_));
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> filter, ParseFilter(options_.filter));
  std::function<void(const Contents&, const Selection&)> look_up;
  if (stored_id != nullptr) {
    SIXHOP_RETURN_IF_ERROR(ValidateId(*stored_id));
    look_up = [&](const Contents& contents, const Selection&) {
      excluded_ = contents.ids.Find(*stored_id);
    };
  }
  SIXHOP_ASSIGN_OR_RETURN(
      selection_, selecting.Select(filter, options_.projection.payload, cancellation_, look_up));
  if (filter && view().searchable != view().live)
    selection_.filtered->Intersect(*view().searchable);
  match_count_ = filter ? matches().Count() : view().vector_count;
  if (stored_id == nullptr) return absl::OkStatus();

  if (excluded_ == kNoSlot)
    return absl::NotFoundError("id " + Quote(*stored_id) + " does not exist");
  if (!view().searchable->Test(excluded_)) {
    return absl::FailedPreconditionError("id " + Quote(*stored_id) +
                                         " has no vector to search near");
  }
  match_count_ -= static_cast<uint64_t>(matches().Test(excluded_));
  return absl::OkStatus();
}

absl::StatusOr<SearchResult> SearchCall::Search(std::span<const float> query) {
  thread_local Searcher searcher;
  thread_local std::vector<Slot> slots;
  SIXHOP_RETURN_IF_ERROR(cancellation_.Check());
  const SearchSpace space = view().SpaceOf({&matches(), excluded_}, match_count_, selection_.filtered.has_value());
  SearchResult result;
  const Clock::time_point start = options_.diagnostics ? Clock::now() : Clock::time_point();
  // One more hit shows whether k cut the answer short.
  const uint32_t wanted = options_.k + static_cast<uint32_t>(options_.max_distance.has_value());
  SIXHOP_ASSIGN_OR_RETURN(
      const std::span<const Neighbour> nearest,
      searcher.Search(space, query, wanted, options_, cancellation_, result.diagnostics));
  if (options_.diagnostics) {
    result.diagnostics.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  }
  result.truncated = nearest.size() > options_.k;

  slots.resize(std::min<size_t>(nearest.size(), options_.k));
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = nearest[i].slot;
  SIXHOP_ASSIGN_OR_RETURN(Page page, ReadPoints(selection_.reading, slots, options_.projection));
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
  return result;
}

bool IsQuickSearch(ShardMemory& memory, const SearchOptions& options) {
  if (options.k > kMaxQuickK || options.filter.size() > kMaxQuickFilterBytes) return false;
  if (!ValidateSearchOptions(options).ok()) return true;  // It is refused at once.
  const std::shared_ptr<const View> view = memory.view();
  uint64_t cost = PlanSearch(view->CensusOf(view->vector_count, false), options, options.k).cost;
  if (const auto filter = ParseFilter(options.filter); filter.ok() && filter->has_value()) {
    cost = std::max(cost, view->vector_count);  // It may come to a scan of nearly all.
    const std::shared_lock lock(memory.index_mutex, std::try_to_lock);
    if (!lock || !memory.contents().fields.Covers(**filter)) return false;
  }
  return cost * view->vectors.codebook().coordinates() <= kMaxQuickCoordinates;
}

}  // namespace sixhop
