#include "core/engine/selection.h"

namespace sixhop {
namespace {

constexpr size_t kPayloadsPerCancellationCheck = 1'024;

}  // namespace

absl::StatusOr<Bitset> EvaluatePlainly(const Filter& filter, const Reading& reading,
                                       std::span<const Slot> ordered,
                                       const Cancellation& cancellation) {
  const View& view = *reading.view;
  Bitset matches(view.live->size());
  size_t count = 0;
  SIXHOP_RETURN_IF_ERROR(ScanPayloads(reading, ordered, [&](Slot slot, std::string_view payload) {
    if (filter.Matches(view.points.id(slot), payload)) matches.Set(slot);
    return ++count % kPayloadsPerCancellationCheck == 0 ? cancellation.Check() : absl::OkStatus();
  }));
  return matches;
}

absl::StatusOr<std::optional<Filter>> ParseFilter(std::string_view json) {
  if (json.empty()) return std::nullopt;
  SIXHOP_ASSIGN_OR_RETURN(Filter filter, Filter::Parse(json));
  if (filter.empty()) return std::nullopt;
  return filter;
}

absl::Status ScanPayloads(const Reading& reading, std::span<const Slot> ordered,
                          Reading::PayloadVisitor visit) {
  uint64_t count = 0;
  SIXHOP_RETURN_IF_ERROR(reading.PassOver(ordered, [&](Slot slot, std::string_view payload) {
    count += static_cast<uint64_t>(!payload.empty());
    return visit(slot, payload);
  }));
  return count == reading.view->payload_count ? absl::OkStatus()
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
  const std::vector<Slot> ordered = memory_.contents().ids.Ordered(selection.slots());
  lock.unlock();
  if (!missing.empty()) request_indexes_(std::move(missing));
  SIXHOP_ASSIGN_OR_RETURN(selection.filtered,
                          EvaluatePlainly(*filter, selection.reading, ordered, cancellation));
  return selection;
}

absl::StatusOr<VectorSelection> Selecting::SelectVectors(std::string_view filter,
                                                         bool with_payloads,
                                                         const Cancellation& cancellation,
                                                         const LookUp& look_up) const {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  return SelectVectors(parsed, with_payloads, cancellation, look_up);
}

absl::StatusOr<VectorSelection> Selecting::SelectVectors(const std::optional<Filter>& filter,
                                                         bool with_payloads,
                                                         const Cancellation& cancellation,
                                                         const LookUp& look_up) const {
  SIXHOP_ASSIGN_OR_RETURN(Selection selection,
                          Select(filter, with_payloads, cancellation, look_up));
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
