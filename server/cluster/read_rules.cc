// Reads of points from several shards.
#include <cmath>
#include <deque>
#include <queue>

#include "core/cluster/record.h"
#include "core/model/limits.h"
#include "core/model/validate.h"
#include "server/cluster/peer_stream.h"
#include "server/cluster/routing.h"
#include "server/convert.h"
#include "sixhop/v1/point.pb.h"

namespace sixhop::server {
namespace {

using Points = google::protobuf::RepeatedPtrField<v1::Point>;

// A shard's share of a scroll's page passes its mean by this many deviations once in millions.
constexpr double kShareDeviations = 5;

// Fills a reply with points, as far as a stock client can read it.
class PageFiller {
 public:
  explicit PageFiller(Points& page) : page_(page) {}

  // Moves the point in, unless it does not fit. The first always does.
  bool Add(v1::Point& point) {
    if (page_.empty()) bytes_ = 0;
    bytes_ += point.ByteSizeLong() + kFramingBytes;
    if (bytes_ > kMaxPageBytes && !page_.empty()) return false;
    v1::Point& added = *page_.Add();
    added.set_id(point.id());
    added.set_payload(std::move(*point.mutable_payload()));
    if (point.has_vector()) *added.mutable_vector() = std::move(*point.mutable_vector());
    return true;
  }

 private:
  static constexpr size_t kFramingBytes = 8;

  Points& page_;
  size_t bytes_ = 0;
};

// Takes points in order of id from the pages of several shards.
class Merger {
 public:
  // The page must stay until its last point has been passed.
  void Add(uint32_t shard, Points& page) {
    if (!page.empty()) queue_.push({shard, &page});
  }
  bool empty() const { return queue_.empty(); }
  v1::Point& front() const { return queue_.top().point(); }

  // Passes the front. Returns its shard, if that was the last of its page.
  std::optional<uint32_t> Pop() {
    Place place = queue_.top();
    queue_.pop();
    if (++place.index == place.page->size()) return place.shard;
    queue_.push(place);
    return std::nullopt;
  }

 private:
  struct Place {
    uint32_t shard;
    Points* page;
    int index = 0;

    v1::Point& point() const { return (*page)[index]; }
    bool operator<(const Place& other) const { return point().id() > other.point().id(); }
  };

  std::priority_queue<Place> queue_;
};

absl::Status Get(Routing& routing, const v1::GetRequest& request, v1::GetResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  SIXHOP_RETURN_IF_ERROR(ReadProjection(request.vectors(), false, 0).status());
  const std::vector<std::string_view> ids(request.ids().begin(), request.ids().end());
  SIXHOP_RETURN_IF_ERROR(ValidateIds(ids));
  struct Part {
    v1::GetRequest request;
    v1::GetResponse response;
    int passed_ids = 0;
    int passed_points = 0;
  };
  std::vector<Part> parts(target.shards());
  for (const std::string& id : request.ids()) {
    parts[cluster::ShardOf(id, target.shards())].request.add_ids(id);
  }
  std::vector<Errand> errands;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    Part& part = parts[shard];
    if (part.request.ids().empty()) continue;
    part.request.set_collection(request.collection());
    part.request.set_vectors(request.vectors());
    part.request.set_omit_payload(request.omit_payload());
    errands.push_back(routing.Ask(target, shard, &part.request, &part.response));
  }
  SIXHOP_RETURN_IF_ERROR(routing.RunAll(target, errands));

  PageFiller page(*response.mutable_points());
  size_t row = 0;
  for (; row < ids.size(); ++row) {
    Part& part = parts[cluster::ShardOf(ids[row], target.shards())];
    if (std::cmp_equal(part.request.ids_size() - part.passed_ids++, part.response.remaining()))
      break;
    Points& points = *part.response.mutable_points();
    if (part.passed_points == points.size() || points[part.passed_points].id() != ids[row])
      continue;
    if (!page.Add(points[part.passed_points++])) break;
  }
  response.set_remaining(ids.size() - row);
  return absl::OkStatus();
}

absl::Status Scroll(Routing& routing, const v1::ScrollRequest& request,
                    v1::ScrollResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  const uint32_t limit = request.limit() == 0 ? ScrollRequest().limit : request.limit();
  SIXHOP_RETURN_IF_ERROR(ValidateRange("limit", limit, 1, kMaxScrollPoints));
  const double mean = static_cast<double>(limit) / target.shards();
  v1::ScrollRequest part = request;
  part.set_limit(std::min<double>(limit, mean + kShareDeviations * (std::sqrt(mean) + 2)));
  SIXHOP_ASSIGN_OR_RETURN(auto pages, routing.AskAll<v1::ScrollResponse>(target, part));

  Merger merger;
  for (uint32_t shard = 0; shard < pages.size(); ++shard) {
    merger.Add(shard, *pages[shard].mutable_points());
  }
  PageFiller page(*response.mutable_points());
  // Beyond the page of a shard that has more, the order is not known.
  bool cut = false;
  while (!cut && !merger.empty() && std::cmp_less(response.points_size(), limit) &&
         page.Add(merger.front())) {
    const std::optional<uint32_t> spent = merger.Pop();
    cut = spent && !pages[*spent].next_after().empty();
  }
  if (cut || !merger.empty()) response.set_next_after(response.points().rbegin()->id());
  return absl::OkStatus();
}

absl::Status Export(Routing& routing, const v1::ExportRequest& request,
                    Writer<v1::ExportResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  std::deque<PeerStream> streams;
  std::vector<v1::ExportResponse> pages(target.shards());
  Merger merger;
  const auto refill = [&](uint32_t shard) -> absl::Status {
    SIXHOP_ASSIGN_OR_RETURN(const bool more, streams[shard].Read(pages[shard]));
    if (more) merger.Add(shard, *pages[shard].mutable_points());
    return absl::OkStatus();
  };
  v1::ExportResponse response;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    Errand errand = routing.Ask(target, shard, &request, nullptr);
    if (request.allow_partial()) routing.MakeOptional(errand);
    streams.emplace_back(routing.node.links, std::move(errand), routing.call.cancellation);
    const absl::Status status = refill(shard);
    if (request.allow_partial() && IsReplicaFault(status) &&
        std::cmp_less(response.missing_shards_size() + 1, target.shards())) {
      response.add_missing_shards(shard);
    } else {
      SIXHOP_RETURN_IF_ERROR(status);
    }
  }
  PageFiller page(*response.mutable_points());
  while (!merger.empty() || !response.missing_shards().empty()) {
    while (!merger.empty() && page.Add(merger.front())) {
      if (const std::optional<uint32_t> spent = merger.Pop())
        SIXHOP_RETURN_IF_ERROR(refill(*spent));
    }
    SIXHOP_RETURN_IF_ERROR(writer.Write(response));
    response.Clear();
  }
  return absl::OkStatus();
}

absl::Status Count(Routing& routing, const v1::CountRequest& request, v1::CountResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const auto parts, routing.AskAll<v1::CountResponse>(target, request));
  for (const v1::CountResponse& part : parts) response.set_count(response.count() + part.count());
  return absl::OkStatus();
}

}  // namespace

std::vector<Rule> ReadRules() {
  return {
      WhenSharded(RuleFor("PointService/Get", Get)),
      WhenSharded(RuleFor("PointService/Scroll", Scroll)),
      WhenSharded(RuleFor("PointService/Export", Export)),
      WhenSharded(RuleFor("PointService/Count", Count)),
  };
}

}  // namespace sixhop::server
