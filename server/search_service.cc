#include "server/convert.h"
#include "server/hash_methods.h"
#include "server/service.h"
#include "sixhop/v1/search.pb.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxReplyBytes = size_t{1} << 30;

absl::StatusOr<SearchOptions> ReadOptions(const v1::SearchOptions& message) {
  if (message.max_reply_bytes() > kMaxReplyBytes) {
    return Invalid("max_reply_bytes is ", message.max_reply_bytes(), "; use at most ",
                   kMaxReplyBytes);
  }
  SearchOptions options{
      .filter = message.filter(), .exact = message.exact(), .diagnostics = message.diagnostics()};
  if (message.has_k()) options.k = message.k();
  if (message.has_max_distance()) options.max_distance = message.max_distance();
  if (message.has_ef()) options.ef = message.ef();
  if (message.has_target_recall()) options.target_recall = message.target_recall();
  const size_t max_bytes =
      message.max_reply_bytes() == 0 ? kStockReplyBytes : message.max_reply_bytes();
  SIXHOP_ASSIGN_OR_RETURN(options.projection,
                          ReadProjection(message.vectors(), message.omit_payload(), max_bytes));
  return options;
}

v1::Plan ToMessage(Plan plan) {
  switch (plan) {
    case Plan::kExact:
      return v1::PLAN_EXACT;
    case Plan::kScan:
      return v1::PLAN_SCAN;
    case Plan::kWalk:
      return v1::PLAN_WALK;
    case Plan::kFilteredWalk:
      return v1::PLAN_FILTERED_WALK;
    case Plan::kWalkThenScan:
      return v1::PLAN_WALK_THEN_SCAN;
  }
  return v1::PLAN_UNSPECIFIED;
}

void WriteDiagnostics(const Diagnostics& diagnostics, v1::Diagnostics& out) {
  out.set_plan(ToMessage(diagnostics.plan));
  out.set_distance_count(diagnostics.distance_count());
  out.set_sketch_distance_count(diagnostics.sketch_distance_count);
  out.set_code_distance_count(diagnostics.code_distance_count);
  out.set_exact_distance_count(diagnostics.exact_distance_count);
  if (diagnostics.vector_count > 0) {
    out.set_distance_share(static_cast<double>(diagnostics.distance_count()) /
                           static_cast<double>(diagnostics.vector_count));
  }
  out.mutable_hops()->Add(diagnostics.hops.begin(), diagnostics.hops.end());
  out.set_vector_count(diagnostics.vector_count);
  out.set_match_count(diagnostics.match_count);
  out.set_seconds(diagnostics.seconds);
  if (diagnostics.relative_contrast) out.set_relative_contrast(*diagnostics.relative_contrast);
  if (diagnostics.local_intrinsic_dimension) {
    out.set_local_intrinsic_dimension(*diagnostics.local_intrinsic_dimension);
  }
}

void WriteResult(SearchResult& result, const v1::SearchOptions& options, v1::SearchResponse& out) {
  out.mutable_hits()->Reserve(static_cast<int>(result.hits.size()));
  for (Hit& hit : result.hits) {
    v1::Hit& message = *out.add_hits();
    WritePoint(hit.point, options.vectors(), message);
    message.set_distance(hit.distance);
  }
  out.set_truncated(result.truncated);
  if (options.diagnostics()) WriteDiagnostics(result.diagnostics, *out.mutable_diagnostics());
}

absl::StatusOr<SearchResult> RunQuery(const Collection& collection,
                                      const v1::SearchRequest& request,
                                      const SearchOptions& options, const CallContext& call) {
  if (request.has_id()) {
    return collection.SearchById(request.id(), options, call.cancellation, call.pace());
  }
  if (!request.has_vector()) return Invalid("query is not set; use vector or id");
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> query,
                          ReadComponents("vector", request.vector()));
  return collection.Search(query, options, call.cancellation, call.pace());
}

absl::Status Search(const CallContext& call, const v1::SearchRequest& request,
                    v1::SearchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  SIXHOP_ASSIGN_OR_RETURN(const SearchOptions options, ReadOptions(request.options()));
  SIXHOP_ASSIGN_OR_RETURN(SearchResult result, RunQuery(collection, request, options, call));
  call.Record(result.diagnostics);
  WriteResult(result, request.options(), response);
  // The engine counts the hits. Diagnostics come on top, as does the framing of a batch.
  return options.diagnostics ? CheckReplySize(response, options.projection.max_bytes)
                             : absl::OkStatus();
}

absl::Status SearchBatch(const CallContext& call, const v1::SearchBatchRequest& request,
                         v1::SearchBatchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  if (request.dimension() != 0 && request.dimension() != collection.dimension()) {
    return Invalid("each query has ", request.dimension(),
                   " components, but the collection's dimension is ", collection.dimension());
  }
  SIXHOP_ASSIGN_OR_RETURN(const SearchOptions options, ReadOptions(request.options()));
  SIXHOP_ASSIGN_OR_RETURN(const std::span<const float> queries,
                          ReadComponents("vectors", request.vectors()));
  SIXHOP_ASSIGN_OR_RETURN(std::vector<SearchResult> results,
                          collection.SearchBatch(queries, options, call.cancellation));
  for (SearchResult& result : results) {
    call.Record(result.diagnostics);
    WriteResult(result, request.options(), *response.add_results());
  }
  return CheckReplySize(response, options.projection.max_bytes);
}

}  // namespace

Service SearchService() {
  return {"sixhop.v1.SearchService",
          {
              Quick(Unary("Search", Lane::kRead, Access::kRead, &v1::SearchRequest::collection,
                          Search)),
              Unary("SearchBatch", Lane::kRead, Access::kRead, &v1::SearchBatchRequest::collection,
                    SearchBatch),
              SketchMethod(),
              FindDuplicatesMethod(),
          }};
}

}  // namespace sixhop::server
