// The client's searches.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cpp/channel.h"
#include "client/cpp/client.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/search.pb.h"

namespace sixhop::client {
namespace {

// These keep one request of a batch well inside its deadline and the server's limits.
constexpr size_t kMaxQueriesPerRequest = 1'024;
constexpr size_t kMaxHitsPerRequest = 100'000;

std::string SearchMethod(const char* name) {
  return absl::StrCat("/sixhop.v1.SearchService/", name);
}

template <class Request>
absl::Status Fill(std::string_view collection, const SearchOptions& options, Request& request) {
  v1::SearchOptions& message = *request.mutable_options();
  message.set_k(options.k);
  if (options.max_distance) message.set_max_distance(*options.max_distance);
  if (options.target_recall) message.set_target_recall(*options.target_recall);
  if (options.ef) message.set_ef(*options.ef);
  message.set_exact(options.exact);
  message.set_omit_payload(!options.with_payload);
  message.set_vectors(VectorFormatFor(options.with_vectors));
  message.set_diagnostics(options.diagnostics);
  message.set_allow_partial(options.allow_partial);
  message.set_max_reply_bytes(kMaxReplyBytes);
  RETURN_IF_ERROR(SetText("filter", options.filter, message.mutable_filter()));
  return SetText("collection", collection, request.mutable_collection());
}

Diagnostics FromMessage(const v1::Diagnostics& message) {
  return {
      .plan = ShortName(v1::Plan_Name(message.plan()), "PLAN_"),
      .distance_count = message.distance_count(),
      .sketch_distance_count = message.sketch_distance_count(),
      .code_distance_count = message.code_distance_count(),
      .exact_distance_count = message.exact_distance_count(),
      .distance_share = message.distance_share(),
      .hops = {message.hops().begin(), message.hops().end()},
      .match_count = message.match_count(),
      .vector_count = message.vector_count(),
      .seconds = message.seconds(),
      .relative_contrast = IfSet(message.has_relative_contrast(), message.relative_contrast()),
      .local_intrinsic_dimension =
          IfSet(message.has_local_intrinsic_dimension(), message.local_intrinsic_dimension()),
  };
}

SearchResult MoveResult(v1::SearchResponse& reply) {
  SearchResult result{
      .truncated = reply.truncated(),
      .missing_shards = {reply.missing_shards().begin(), reply.missing_shards().end()}};
  result.hits.reserve(reply.hits_size());
  for (v1::Hit& hit : *reply.mutable_hits()) {
    result.hits.push_back({std::move(*hit.mutable_id()), hit.distance(),
                           hit.payload().empty() ? "" : std::move(*hit.mutable_payload()),
                           ReadVector(hit.vector())});
  }
  if (reply.has_diagnostics()) result.diagnostics = FromMessage(reply.diagnostics());
  return result;
}

absl::StatusOr<SearchResult> Send(const Client& client, const v1::SearchRequest& request) {
  v1::SearchResponse reply;
  RETURN_IF_ERROR(client.Call(SearchMethod("Search"), request, reply));
  return MoveResult(reply);
}

}  // namespace

absl::StatusOr<SearchResult> Client::Search(std::string_view collection,
                                            std::span<const float> vector,
                                            const SearchOptions& options) const {
  v1::SearchRequest request;
  RETURN_IF_ERROR(Fill(collection, options, request));
  AppendVector(vector, *request.mutable_vector());
  return Send(*this, request);
}

absl::StatusOr<SearchResult> Client::SearchById(std::string_view collection, std::string_view id,
                                                const SearchOptions& options) const {
  v1::SearchRequest request;
  RETURN_IF_ERROR(Fill(collection, options, request));
  RETURN_IF_ERROR(SetText("id", id, request.mutable_id()));
  return Send(*this, request);
}

absl::StatusOr<std::vector<SearchResult>> Client::SearchBatch(std::string_view collection,
                                                              std::span<const float> vectors,
                                                              uint32_t dimension,
                                                              const SearchOptions& options) const {
  if (dimension == 0 || vectors.size() % dimension != 0) {
    return absl::InvalidArgumentError(absl::StrCat("vectors has ", vectors.size(),
                                                   " components, which is not a multiple of ",
                                                   "dimension ", dimension));
  }
  v1::SearchBatchRequest request;
  RETURN_IF_ERROR(Fill(collection, options, request));
  request.set_dimension(dimension);

  const size_t total = vectors.size() / dimension;
  size_t per_request =
      std::clamp<size_t>(std::min(options_.request_bytes / (dimension * sizeof(float)),
                                  kMaxHitsPerRequest / std::max(options.k, 1U)),
                         1, kMaxQueriesPerRequest);
  std::vector<SearchResult> results;
  results.reserve(total);
  while (results.size() < total) {
    const size_t first = results.size();
    const size_t count = std::min(per_request, total - first);
    request.mutable_vectors()->clear_data();
    AppendVector(vectors.subspan(first * dimension, count * dimension), *request.mutable_vectors());
    v1::SearchBatchResponse reply;
    const absl::Status status = Call(SearchMethod("SearchBatch"), request, reply);
    // Payloads decide the size of a reply, so only the server can tell that it is too large.
    if (absl::IsResourceExhausted(status) && !IsBusy(status) && count > 1) {
      per_request = count / 2;
      continue;
    }
    RETURN_IF_ERROR(ShiftFailedRow(status, first));
    if (static_cast<size_t>(reply.results_size()) != count) {
      return absl::InternalError("the server did not answer every query");
    }
    for (v1::SearchResponse& result : *reply.mutable_results()) {
      results.push_back(MoveResult(result));
    }
  }
  return results;
}

}  // namespace sixhop::client
