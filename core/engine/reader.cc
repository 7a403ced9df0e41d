#include "core/engine/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/model/limits.h"
#include "core/model/validate.h"

namespace sixhop {
namespace {

// Bounds what is read beyond a reply's limit.
constexpr size_t kPayloadsPerRead = 32;
constexpr size_t kMaxReservedPoints = 1'024;
constexpr size_t kPrefetchedVectors = 4;
// Reading an id misses the cache, and takes as long as passing this many entries of the id index.
constexpr uint64_t kEntriesPerIdRead = 8;
constexpr uint64_t kIdReadsToSort = 4;

// The first `count` of the slots whose ids sort after `after`, without the id index.
std::vector<Slot> FirstAfter(const View& view, const Bitset& slots, std::string_view after,
                             size_t count) {
  const auto id = [&](Slot slot) { return view.points.id(slot); };
  std::vector<Slot> page = slots.Members();
  std::erase_if(page, [&](Slot slot) { return id(slot) <= after; });
  if (count < page.size()) {
    std::ranges::nth_element(page, page.begin() + count, {}, id);
    page.resize(count);
  }
  std::ranges::sort(page, {}, id);
  return page;
}

// Fills a page with the points of some slots, given their payloads one by one.
class PageFiller {
 public:
  PageFiller(const Reading& reading, std::span<const Slot> slots, const Projection& projection)
      : reading_(reading), view_(*reading.view), rest_(slots), projection_(projection) {
    page_.points.reserve(std::min<size_t>(slots.size(), kMaxReservedPoints));
  }

  absl::StatusOr<Page> LookUp(Reuse reuse) && {
    std::vector<std::string> payloads;
    for (size_t next = 0; !rest_.empty(); ++next) {
      if (next == payloads.size() && with_payloads()) {
        const size_t count = std::min(kPayloadsPerRead, rest_.size());
        SIXHOP_ASSIGN_OR_RETURN(payloads, reading_.Payloads(rest_.first(count), reuse));
        next = 0;
      }
      Add(with_payloads() ? std::move(payloads[next]) : std::string());
    }
    return Finish();
  }

  // The slots are in order of id.
  absl::StatusOr<Page> PassOver() && {
    if (!with_payloads()) return std::move(*this).LookUp(Reuse::kUnlikely);
    // Or each page would cross all the deleted payloads that lie beyond it.
    rest_ = rest_.first(std::min(rest_.size(), projection_.max_bytes / kReplyBytesPerPoint + 1));
    absl::Status status = reading_.PassOver(rest_, [&](Slot slot, std::string_view met) {
      std::string payload(met);
      // After a read error, RocksDB's iterator may skip entries without a word.
      if (payload.empty()) {
        SIXHOP_ASSIGN_OR_RETURN(auto payloads, reading_.Payloads({&slot, 1}));
        payload = std::move(payloads.front());
      }
      Add(std::move(payload));
      return rest_.empty() ? absl::CancelledError() : absl::OkStatus();
    });
    if (!rest_.empty()) return status;
    return Finish();
  }

 private:
  bool with_payloads() const { return projection_.payload && view_.payload_count > 0; }

  // A point that does not fit ends the page.
  void Add(std::string payload) {
    const Slot slot = rest_.front();
    rest_ = rest_.subspan(1);
    PrefetchIds(view_.points, rest_);
    Point point = {.id = std::string(view_.points.id(slot)), .payload = std::move(payload)};
    if (projection_.vector && view_.searchable->Test(slot)) {
      if (rest_.size() > kPrefetchedVectors) {
        view_.vectors.originals().Prefetch(rest_[kPrefetchedVectors]);
      }
      const std::span<const float> vector = view_.vectors.original(slot, buffer_);
      point.vector.assign(vector.begin(), vector.end());
    }
    const size_t bytes = kReplyBytesPerPoint + point.id.size() + point.payload.size() +
                         point.vector.size() * sizeof(float);
    if (page_.bytes + bytes > projection_.max_bytes && !page_.points.empty()) {
      rest_ = {};
      return;
    }
    page_.bytes += bytes;
    page_.points.push_back(std::move(point));
  }

  absl::StatusOr<Page> Finish() {
    if (projection_.vector) SIXHOP_RETURN_IF_ERROR(view_.vectors.status());
    return std::move(page_);
  }

  const Reading& reading_;
  const View& view_;
  std::span<const Slot> rest_;
  const Projection& projection_;
  std::vector<float> buffer_;
  Page page_;
};

}  // namespace

absl::StatusOr<Page> ReadPoints(const Reading& reading, std::span<const Slot> slots,
                                const Projection& projection) {
  return PageFiller(reading, slots, projection).LookUp(Reuse::kLikely);
}

absl::StatusOr<Listing> Listing::Begin(const Selecting& selecting, std::string_view filter,
                                       const Projection& projection,
                                       const Cancellation& cancellation, std::string_view after,
                                       size_t count) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  std::optional<std::vector<Slot>> slots;
  const auto look_up = [&](const Contents& contents, const Selection& selection) {
    if (parsed && !selection.filtered) return;
    // Passing the index meets a match in each points / matches entries. Sorting reads every
    // match's id, and those that it keeps many times.
    const uint64_t matches = selection.count();
    const uint64_t kept = std::min<uint64_t>(count, matches);
    if (kept * selection.reading.view->point_count / std::max<uint64_t>(matches, 1) <=
        kEntriesPerIdRead * (matches + kIdReadsToSort * kept)) {
      slots = contents.ids.Ordered(selection.slots(), after, count);
    }
  };
  SIXHOP_ASSIGN_OR_RETURN(Selection selection,
                          selecting.Select(parsed, projection.payload, cancellation, look_up));
  const View& view = *selection.reading.view;
  Listing listing;
  listing.slots_ = slots ? *std::move(slots) : FirstAfter(view, selection.slots(), after, count);
  listing.dense_ = 2 * selection.count() >= view.point_count;
  listing.projection_ = projection;
  listing.reading_ = std::move(selection.reading);
  return listing;
}

absl::StatusOr<Page> Listing::Next(size_t count) {
  PageFiller filler(reading_, std::span(slots_).subspan(listed_, std::min(count, remaining())),
                    projection_);
  SIXHOP_ASSIGN_OR_RETURN(Page page, dense_ ? std::move(filler).PassOver()
                                            : std::move(filler).LookUp(Reuse::kUnlikely));
  listed_ += page.points.size();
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
  // One more shows whether another page follows.
  SIXHOP_ASSIGN_OR_RETURN(
      Listing listing, Listing::Begin(selecting, request.filter, request.projection, cancellation,
                                      request.after, request.limit + 1));
  SIXHOP_ASSIGN_OR_RETURN(Page page, listing.Next(request.limit));
  return ScrollResult{std::move(page.points), listing.remaining() > 0};
}

absl::StatusOr<uint64_t> CountPoints(const Selecting& selecting, std::string_view filter,
                                     const Cancellation& cancellation) {
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> parsed, ParseFilter(filter));
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  SIXHOP_ASSIGN_OR_RETURN(const Selection selection,
                          selecting.Select(parsed, /*with_payloads=*/false, cancellation));
  return selection.count();
}

}  // namespace sixhop
