#include "core/engine/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/model/limits.h"
#include "core/model/validate.h"

namespace sixhop {
namespace {

// Bounds what is read beyond a reply's limit.
constexpr size_t kPayloadsPerRead = 32;

// The first `count` of the slots whose ids sort after `after`, without the id index.
std::vector<Slot> FirstAfter(const View& view, const Bitset& slots, std::string_view after,
                             size_t count) {
  const auto id = [&](Slot slot) { return view.points.id(slot); };
  std::vector<Slot> page;
  slots.ForEach([&](Slot slot) {
    if (id(slot) > after) page.push_back(slot);
  });
  count = std::min(count, page.size());
  std::ranges::partial_sort(page, page.begin() + count, {}, id);
  page.resize(count);
  return page;
}

}  // namespace

absl::StatusOr<Page> ReadPoints(const Reading& reading, std::span<const Slot> slots,
                                const Projection& projection) {
  const View& view = *reading.view;
  const bool with_payloads = projection.payload && view.payload_count > 0;
  Page page;
  page.points.reserve(std::min<size_t>(slots.size(), kMaxScrollPoints));
  std::vector<std::string> payloads;
  std::vector<float> buffer;
  for (size_t i = 0; i < slots.size(); ++i) {
    Point point = {.id = std::string(view.points.id(slots[i]))};
    if (projection.vector && view.searchable->Test(slots[i])) {
      const std::span<const float> vector = view.vectors.original(slots[i], buffer);
      SIXHOP_RETURN_IF_ERROR(view.vectors.status());
      point.vector.assign(vector.begin(), vector.end());
    }
    if (with_payloads) {
      if (i % kPayloadsPerRead == 0) {
        const size_t count = std::min(kPayloadsPerRead, slots.size() - i);
        SIXHOP_ASSIGN_OR_RETURN(payloads, reading.Payloads(slots.subspan(i, count)));
      }
      point.payload = std::move(payloads[i % kPayloadsPerRead]);
    }
    const size_t bytes = kReplyBytesPerPoint + point.id.size() + point.payload.size() +
                         point.vector.size() * sizeof(float);
    if (page.bytes + bytes > projection.max_bytes && i > 0) break;
    page.bytes += bytes;
    page.points.push_back(std::move(point));
  }
  return page;
}

absl::StatusOr<GetResult> GetPoints(const Selecting& selecting,
                                    std::span<const std::string_view> ids,
                                    const Projection& projection,
                                    const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(ValidateIds(ids));
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  std::vector<Slot> slots;
  std::vector<size_t> rows;
  const auto look_up = [&](const Contents& contents, const Selection&) {
    // One more than can fit shows where the reply stops.
    const size_t most = projection.max_bytes / kReplyBytesPerPoint + 1;
    for (size_t row = 0; row < ids.size() && slots.size() <= most; ++row) {
      if (const Slot slot = contents.ids.Find(ids[row]); slot != kNoSlot) {
        slots.push_back(slot);
        rows.push_back(row);
      }
    }
  };
  SIXHOP_ASSIGN_OR_RETURN(const Selection selection,
                          selecting.Select({}, projection.payload, cancellation, look_up));
  SIXHOP_ASSIGN_OR_RETURN(Page page, ReadPoints(selection.reading, slots, projection));
  GetResult result = {std::move(page.points)};
  if (result.points.size() < slots.size())
    result.remaining = ids.size() - rows[result.points.size()];
  return result;
}

absl::StatusOr<ScrollResult> ScrollPoints(const Selecting& selecting, const ScrollRequest& request,
                                          const Cancellation& cancellation) {
  if (request.limit < 1 || request.limit > kMaxScrollPoints) {
    return absl::InvalidArgumentError(
        absl::StrCat("limit is ", request.limit, "; use 1 to ", kMaxScrollPoints));
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> filter, ParseFilter(request.filter));
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  const size_t wanted = request.limit + 1;  // One more shows whether another page follows.
  std::optional<std::vector<Slot>> page;
  const auto look_up = [&](const Contents& contents, const Selection& selection) {
    if (filter && !selection.filtered) return;
    // Passing ids in order meets a page after about wanted * points / matches of them, and sorting
    // the matches takes about as many steps as there are.
    const uint64_t points = selection.reading.view->point_count;
    const uint64_t matches = filter ? selection.filtered->Count() : points;
    if (matches * matches < wanted * points) return;
    page.emplace();
    contents.ids.Scan(request.after, [&](std::string_view id, Slot slot) {
      if (selection.slots().Test(slot) && id != request.after) page->push_back(slot);
      return page->size() < wanted;
    });
  };
  SIXHOP_ASSIGN_OR_RETURN(
      const Selection selection,
      selecting.Select(filter, request.projection.payload, cancellation, look_up));
  if (!page) page = FirstAfter(*selection.reading.view, selection.slots(), request.after, wanted);

  const size_t found = page->size();
  page->resize(std::min<size_t>(found, request.limit));
  SIXHOP_ASSIGN_OR_RETURN(Page read, ReadPoints(selection.reading, *page, request.projection));
  const bool more = read.points.size() < found;
  return ScrollResult{std::move(read.points), more};
}

absl::StatusOr<uint64_t> CountPoints(const Selecting& selecting, std::string_view filter,
                                     const Cancellation& cancellation) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  SIXHOP_ASSIGN_OR_RETURN(const Selection selection,
                          selecting.Select(parsed, /*with_payloads=*/false, cancellation));
  return parsed ? selection.filtered->Count() : selection.reading.view->point_count;
}

}  // namespace sixhop
