#include "client/cpp/duplicates.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/duplicates.pb.h"

namespace sixhop::client {
namespace {

constexpr char kRoutePrefix[] = "JOIN_ROUTE_";

absl::Status Fill(const DuplicateOptions& options, v1::FindDuplicatesRequest& request) {
  if (options.target_recall) request.set_target_recall(*options.target_recall);
  request.set_groups(options.groups);
  request.set_max_listed_copies(options.max_listed_copies.value_or(0));
  v1::JoinRoute route = v1::JOIN_ROUTE_UNSPECIFIED;
  if (!options.route.empty() &&
      !v1::JoinRoute_Parse(kRoutePrefix + absl::AsciiStrToUpper(options.route), &route)) {
    return absl::InvalidArgumentError("route is unknown; use hash, graph or scan");
  }
  request.set_route(route);
  RETURN_IF_ERROR(SetText("filter", options.filter, request.mutable_filter()));
  RETURN_IF_ERROR(SetText("other_filter", options.other_filter, request.mutable_other_filter()));
  return SetText("other_collection", options.other_collection, request.mutable_other_collection());
}

JoinProgress FromMessage(const v1::JoinProgress& message) {
  const std::string route = v1::JoinRoute_Name(message.route());
  return {
      .done = message.done(),
      .route = message.route() == v1::JOIN_ROUTE_UNSPECIFIED ? "" : ShortName(route, kRoutePrefix),
      .bands = message.bands(),
      .band_bits = message.band_bits(),
      .vector_count = message.vector_count(),
      .candidate_count = message.candidate_count(),
      .exact_distance_count = message.exact_distance_count(),
      .pair_count = message.pair_count(),
      .group_count = message.group_count(),
      .folded_count = message.folded_count(),
      .seconds = message.seconds(),
  };
}

}  // namespace

absl::StatusOr<JoinProgress> FindDuplicates(
    const Client& client, std::string_view collection, float max_distance,
    const DuplicateOptions& options, const std::function<absl::Status(DuplicateBatch)>& on_batch) {
  v1::FindDuplicatesRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  request.set_max_distance(max_distance);
  RETURN_IF_ERROR(Fill(options, request));

  v1::FindDuplicatesResponse reply;
  JoinProgress totals;
  DuplicateGroup open;
  const auto on_reply = [&] {
    totals = FromMessage(reply.progress());
    DuplicateBatch batch = {.progress = totals};
    const v1::DuplicatePairs& pairs = reply.pairs();
    const int count = pairs.distances_size();
    if (pairs.first_ids_size() != count || pairs.second_ids_size() != count) {
      return absl::InternalError("the server sent pairs in columns of unequal length");
    }
    batch.pairs.reserve(count);
    for (int i = 0; i < count; ++i) {
      batch.pairs.push_back({pairs.first_ids(i), pairs.second_ids(i), pairs.distances(i)});
    }
    for (const v1::DuplicateGroup& part : reply.groups()) {
      open.ids.insert(open.ids.end(), part.ids().begin(), part.ids().end());
      open.other_ids.insert(open.other_ids.end(), part.other_ids().begin(), part.other_ids().end());
      if (!part.continues()) batch.groups.push_back(std::exchange(open, {}));
    }
    return on_batch(std::move(batch));
  };
  RETURN_IF_ERROR(
      client.CallWithReplies("/sixhop.v1.SearchService/FindDuplicates", request, reply, on_reply));
  return totals;
}

}  // namespace sixhop::client
