#include "server/hash_methods.h"

#include "core/engine/duplicates.h"
#include "core/engine/stored_sketches.h"
#include "server/convert.h"
#include "sixhop/v1/duplicates.pb.h"
#include "sixhop/v1/sketch.pb.h"

namespace sixhop::server {
namespace {

static_assert(v1::JOIN_ROUTE_HASH == 1 + static_cast<int>(JoinRoute::kHash) &&
              v1::JOIN_ROUTE_GRAPH == 1 + static_cast<int>(JoinRoute::kGraph) &&
              v1::JOIN_ROUTE_SCAN == 1 + static_cast<int>(JoinRoute::kScan));

Names SketchNames(const v1::SketchRequest& request) {
  return request.has_stored() ? Names{request.stored().collection()} : Names{};
}

absl::StatusOr<std::string> SketchGiven(const Sketcher& sketcher, const v1::SketchRequest& request,
                                        const Cancellation& cancellation) {
  if (request.has_dense()) {
    SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> vectors,
                            ReadComponents("vectors", request.dense().vectors()));
    return sketcher.Dense(vectors, request.dense().dimension(), cancellation);
  }
  if (!request.has_sparse()) return Invalid("source is not set; use dense, sparse or stored");
  const v1::SparseVectors& sparse = request.sparse();
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> values,
                          ReadComponents("values", sparse.values()));
  const auto span = [](const auto& field) { return std::span(field.data(), field.size()); };
  return sketcher.Sparse({span(sparse.sizes()), span(sparse.indexes()), values}, cancellation);
}

absl::Status Sketch(const CallContext& call, const v1::SketchRequest& request,
                    v1::SketchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Sketcher sketcher,
                          Sketcher::Create(request.bits(), request.seed()));
  if (!request.has_stored()) {
    SIXHOP_ASSIGN_OR_RETURN(*response.mutable_sketches(),
                            SketchGiven(sketcher, request, call.cancellation));
    return absl::OkStatus();
  }
  const v1::StoredVectors& stored = request.stored();
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(stored.collection()));
  SIXHOP_ASSIGN_OR_RETURN(SketchPage page, SketchStored(collection, sketcher, stored.filter(),
                                                        stored.after(), call.cancellation));
  response.set_sketches(std::move(page.sketches));
  for (std::string& id : page.ids) response.add_ids(std::move(id));
  response.set_next_after(std::move(page.next_after));
  return absl::OkStatus();
}

Names JoinNames(const v1::FindDuplicatesRequest& request) {
  Names names = {request.collection()};
  if (!request.other_collection().empty()) names.emplace_back(request.other_collection());
  return names;
}

absl::StatusOr<JoinOptions> ReadJoinOptions(const v1::FindDuplicatesRequest& request) {
  if (!request.has_max_distance()) {
    return Invalid("max_distance is not set; give the distance up to which points are duplicates");
  }
  if (request.other_collection().empty() && !request.other_filter().empty()) {
    return Invalid("other_filter is set without other_collection; set that, to the same name if ",
                   "both filters are on one collection");
  }
  if (!v1::JoinRoute_IsValid(request.route())) {
    return UnknownEnumValue("route", request.route(), *v1::JoinRoute_descriptor());
  }
  JoinOptions options = {.max_distance = request.max_distance(), .groups = request.groups()};
  if (request.has_target_recall()) options.target_recall = request.target_recall();
  if (request.max_listed_copies() > 0) options.max_listed_copies = request.max_listed_copies();
  if (request.route() != v1::JOIN_ROUTE_UNSPECIFIED) {
    options.route = static_cast<JoinRoute>(request.route() - 1);
  }
  return options;
}

void WriteProgress(const JoinProgress& progress, v1::JoinProgress& out) {
  out.set_done(progress.done);
  if (progress.route) out.set_route(v1::JoinRoute(static_cast<int>(*progress.route) + 1));
  out.set_bands(progress.bands);
  out.set_band_bits(progress.band_bits);
  out.set_vector_count(progress.vector_count);
  out.set_candidate_count(progress.candidate_count);
  out.set_exact_distance_count(progress.exact_distance_count);
  out.set_pair_count(progress.pair_count);
  out.set_group_count(progress.group_count);
  out.set_folded_count(progress.folded_count);
  out.set_seconds(progress.seconds);
}

void WriteReply(const JoinReply& reply, v1::FindDuplicatesResponse& out) {
  v1::DuplicatePairs& pairs = *out.mutable_pairs();
  for (const DuplicatePair& pair : reply.pairs) {
    pairs.add_first_ids()->assign(pair.first_id);
    pairs.add_second_ids()->assign(pair.second_id);
    pairs.add_distances(pair.distance);
  }
  for (const DuplicateGroup& group : reply.groups) {
    v1::DuplicateGroup& message = *out.add_groups();
    for (const std::string_view id : group.ids) message.add_ids()->assign(id);
    for (const std::string_view id : group.other_ids) message.add_other_ids()->assign(id);
    message.set_continues(group.continues);
  }
  WriteProgress(reply.progress, *out.mutable_progress());
}

absl::Status StreamDuplicates(const CallContext& call, const v1::FindDuplicatesRequest& request,
                              Writer<v1::FindDuplicatesResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const JoinOptions options, ReadJoinOptions(request));
  std::optional<JoinSide> other;
  if (!request.other_collection().empty()) {
    SIXHOP_ASSIGN_OR_RETURN(const Collection second, call.Find(request.other_collection()));
    other = {second, request.other_filter()};
  }
  v1::FindDuplicatesResponse response;
  const auto send = [&](const JoinReply& reply) {
    response.Clear();
    WriteReply(reply, response);
    return writer.Write(response);
  };
  return FindDuplicates({collection, request.filter()}, other, options, send, call.cancellation);
}

}  // namespace

Method SketchMethod() { return Unary("Sketch", Lane::kLong, Access::kRead, SketchNames, Sketch); }

Method FindDuplicatesMethod() {
  return ServerStream("FindDuplicates", Access::kRead, JoinNames, StreamDuplicates);
}

}  // namespace sixhop::server
