#include "core/engine/selection.h"

#include "absl/container/flat_hash_map.h"

namespace sixhop {
namespace {

constexpr size_t kPayloadsPerCancellationCheck = 1'024;

}  // namespace

absl::StatusOr<Bitset> EvaluatePlainly(const Filter& filter, const Reading& reading,
                                       const Cancellation& cancellation) {
  const View& view = *reading.view;
  Bitset matches(view.live->size());
  Bitset without_payload = *view.live;
  size_t count = 0;
  SIXHOP_RETURN_IF_ERROR(ScanPayloads(reading, [&](Slot slot, std::string_view payload) {
    without_payload.Reset(slot);
    if (filter.Matches(view.points.id(slot), payload)) matches.Set(slot);
    return ++count % kPayloadsPerCancellationCheck == 0 ? cancellation.Check() : absl::OkStatus();
  }));
  without_payload.ForEach([&](Slot slot) {
    if (filter.Matches(view.points.id(slot), {})) matches.Set(slot);
  });
  return matches;
}

absl::StatusOr<std::optional<Filter>> ParseFilter(std::string_view json) {
  if (json.empty()) return std::nullopt;
  SIXHOP_ASSIGN_OR_RETURN(Filter filter, Filter::Parse(json));
  if (filter.empty()) return std::nullopt;
  return filter;
}

absl::Status ScanPayloads(const Reading& reading,
                          const std::function<absl::Status(Slot, std::string_view)>& visit) {
  const View& view = *reading.view;
  if (view.payload_count == 0) return absl::OkStatus();
  absl::flat_hash_map<std::string_view, Slot> slots(view.point_count);
  view.live->ForEach([&](Slot slot) { slots.emplace(view.points.id(slot), slot); });
  uint64_t count = 0;
  SIXHOP_RETURN_IF_ERROR(
      reading.stored->ScanPayloads([&](std::string_view id, std::string_view payload) {
        const auto found = slots.find(id);
        if (found == slots.end()) return absl::DataLossError("a stored payload has no point");
        ++count;
        return visit(found->second, payload);
      }));
  return count == view.payload_count ? absl::OkStatus()
                                     : absl::DataLossError("stored payloads are missing");
}

absl::StatusOr<Selection> Selecting::Select(const std::optional<Filter>& filter, bool with_payloads,
                                            const Cancellation& cancellation,
                                            const LookUp& look_up) const {
  std::shared_lock lock(memory_.index_mutex, std::defer_lock);
  if (filter || look_up) lock.lock();
  const bool plainly = filter && !memory_.contents().fields.Covers(*filter);
  Selection selection;
  SIXHOP_ASSIGN_OR_RETURN(selection.reading, memory_.Read(with_payloads || plainly));
  if (filter && !plainly) {
    selection.filtered = memory_.contents().Evaluate(*filter, *selection.reading.view);
  }
  if (look_up) look_up(memory_.contents(), selection);
  if (!plainly) return selection;

  std::vector<std::string> missing = memory_.contents().fields.Missing(*filter);
  lock.unlock();
  if (!missing.empty()) request_indexes_(std::move(missing));
  SIXHOP_ASSIGN_OR_RETURN(selection.filtered,
                          EvaluatePlainly(*filter, selection.reading, cancellation));
  return selection;
}

absl::StatusOr<VectorSelection> Selecting::SelectVectors(std::string_view filter,
                                                         bool with_payloads,
                                                         const Cancellation& cancellation,
                                                         const LookUp& look_up) const {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  SIXHOP_ASSIGN_OR_RETURN(Selection selection,
                          Select(parsed, with_payloads, cancellation, look_up));
  const View& view = *selection.reading.view;
  if (!selection.filtered) return VectorSelection{std::move(selection), view.vector_count};
  if (view.searchable != view.live) selection.filtered->Intersect(*view.searchable);
  const uint64_t count = selection.filtered->Count();
  return VectorSelection{std::move(selection), count};
}

SearchSpace VectorSelection::space(Slot excluded) const {
  const Bitset& slots = selection.filtered ? *selection.filtered : *view().searchable;
  return view().SpaceOf({&slots, excluded}, count - static_cast<uint64_t>(slots.Contains(excluded)),
                        selection.filtered.has_value());
}

}  // namespace sixhop
