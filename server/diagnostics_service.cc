#include "core/engine/measure_calls.h"
#include "server/convert.h"
#include "server/service.h"
#include "sixhop/v1/diagnostics.pb.h"

namespace sixhop::server {
namespace {

template <class Request>
absl::StatusOr<QuerySet> ReadQuerySet(const Request& request, const Collection& collection) {
  const v1::QuerySet& message = request.queries();
  if (message.dimension() != 0 && message.dimension() != collection.dimension()) {
    return Invalid("each query has ", message.dimension(),
                   " components, but the collection's dimension is ", collection.dimension());
  }
  QuerySet queries = {.seed = message.seed(), .filter = request.filter()};
  SIXHOP_ASSIGN_OR_RETURN(queries.vectors, ReadComponents("vectors", message.vectors()));
  if (message.has_vectors() && queries.vectors.empty()) {
    return Invalid("vectors holds no query; leave it unset to measure a sample");
  }
  if (message.has_sample_size()) queries.sample_size = message.sample_size();
  if (request.has_k()) queries.k = request.k();
  return queries;
}

void Write(const RecallMeasurement& measured, v1::RecallMeasurement& out) {
  if (measured.target_recall) out.set_target_recall(*measured.target_recall);
  if (measured.ef) out.set_ef(*measured.ef);
  out.set_mean_recall(measured.mean_recall);
  out.set_p10_recall(measured.p10_recall);
  out.set_p1_recall(measured.p1_recall);
  out.set_min_recall(measured.min_recall);
  out.set_mean_seconds(measured.mean_seconds);
  out.set_p50_seconds(measured.p50_seconds);
  out.set_p99_seconds(measured.p99_seconds);
  out.set_mean_distance_count(measured.mean_distance_count);
  out.set_mean_exact_distance_count(measured.mean_exact_distance_count);
  out.set_scan_share(measured.scan_share);
}

void Write(const EmpiricalHardness& hardness, v1::EmpiricalHardness& out) {
  out.set_share(hardness.share);
  out.set_ef(hardness.ef);
  out.set_sketch_distance_count(hardness.sketch_distance_count);
  out.set_code_distance_count(hardness.code_distance_count);
  out.set_exact_distance_count(hardness.exact_distance_count);
}

void Write(const QueryHardness& hardness, v1::QueryHardness& out) {
  out.set_id(hardness.id);
  if (hardness.relative_contrast) out.set_relative_contrast(*hardness.relative_contrast);
  if (hardness.local_intrinsic_dimension) {
    out.set_local_intrinsic_dimension(*hardness.local_intrinsic_dimension);
  }
  if (hardness.expansion) out.set_expansion(*hardness.expansion);
  if (hardness.empirical) Write(*hardness.empirical, *out.mutable_empirical());
  if (hardness.empirical_with_lsh) {
    Write(*hardness.empirical_with_lsh, *out.mutable_empirical_with_lsh());
  }
  out.set_search_distance_count(hardness.search_distance_count);
  out.set_search_recall(hardness.search_recall);
}

void Write(const GeneratedQuery& query, v1::GeneratedQuery& out) {
  WriteVector(query.vector, v1::VECTOR_FORMAT_DATA, *out.mutable_vector());
  out.set_reached(query.reached);
  Write(query.hardness, *out.mutable_hardness());
  for (const std::string& id : query.neighbor_ids) out.add_neighbor_ids(id);
  for (const float distance : query.neighbor_distances) out.add_neighbor_distances(distance);
}

void Write(const SmallWorld& measures, v1::SmallWorld& out) {
  out.set_clustering(measures.clustering);
  out.set_mean_path_length(measures.mean_path_length);
}

void Write(const GraphLayer& layer, v1::GraphLayer& out) {
  out.set_node_count(layer.node_count);
  out.set_link_count(layer.link_count);
  out.set_min_degree(layer.min_degree);
  out.set_max_degree(layer.max_degree);
  out.set_max_in_degree(layer.max_in_degree);
  out.set_unreachable_count(layer.unreachable_count);
  Write(layer.measured, *out.mutable_measured());
  Write(layer.random, *out.mutable_random());
}

void Write(GraphPicture::Point point, v1::PicturePoint& out) {
  out.set_x(point.x);
  out.set_y(point.y);
}

void Write(const GraphPicture& picture, v1::GraphPicture& out) {
  for (const GraphPicture::Layer& layer : picture.layers) {
    v1::PictureLayer& drawn = *out.add_layers();
    drawn.set_layer(layer.layer);
    for (const GraphPicture::Point node : layer.nodes) Write(node, *drawn.add_nodes());
    drawn.mutable_links()->Add(layer.links.begin(), layer.links.end());
  }
  for (const GraphPicture::Step& step : picture.route) {
    v1::RouteStep& drawn = *out.add_route();
    drawn.set_layer(step.layer);
    drawn.set_id(step.id);
    drawn.set_distance(step.distance);
    Write(step.point, *drawn.mutable_point());
  }
  if (picture.query) Write(*picture.query, *out.mutable_query());
}

absl::Status Recall(const CallContext& call, const v1::MeasureRecallRequest& request,
                    v1::MeasureRecallResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  RecallRequest asked = {.target_recalls = {request.target_recalls().data(),
                                            static_cast<size_t>(request.target_recalls_size())},
                         .efs = {request.efs().data(), static_cast<size_t>(request.efs_size())}};
  SIXHOP_ASSIGN_OR_RETURN(asked.queries, ReadQuerySet(request, collection));
  SIXHOP_ASSIGN_OR_RETURN(const RecallResult result,
                          MeasureRecall(collection, asked, call.cancellation));
  for (const auto& measured : result.measurements) Write(measured, *response.add_measurements());
  response.set_query_count(result.query_count);
  response.set_vector_count(result.vector_count);
  response.set_match_count(result.match_count);
  return absl::OkStatus();
}

absl::Status Hardness(const CallContext& call, const v1::MeasureHardnessRequest& request,
                      v1::MeasureHardnessResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  HardnessRequest asked;
  SIXHOP_ASSIGN_OR_RETURN(asked.queries, ReadQuerySet(request, collection));
  if (request.has_recall()) asked.recall = request.recall();
  SIXHOP_ASSIGN_OR_RETURN(const HardnessResult result,
                          MeasureHardness(collection, asked, call.cancellation));
  for (const QueryHardness& query : result.queries) Write(query, *response.add_queries());
  response.set_vector_count(result.vector_count);
  response.set_match_count(result.match_count);
  return absl::OkStatus();
}

absl::Status Generate(const CallContext& call, const v1::GenerateQueriesRequest& request,
                      v1::GenerateQueriesResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  WorkloadRequest asked = {.count = request.count(),
                           .target = request.relative_contrast(),
                           .seed = request.seed(),
                           .offset = request.offset()};
  if (request.has_empirical_hardness()) {
    asked.measure = WorkloadRequest::Measure::kEmpiricalHardness;
    asked.target = request.empirical_hardness();
  } else if (!request.has_relative_contrast()) {
    return Invalid("target is not set; use relative_contrast or empirical_hardness");
  }
  if (request.has_k()) asked.k = request.k();
  if (request.has_recall()) asked.recall = request.recall();
  if (request.has_tolerance()) asked.tolerance = request.tolerance();
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<GeneratedQuery> queries,
                          GenerateQueries(collection, asked, kMaxPageBytes, call.cancellation));
  for (const GeneratedQuery& query : queries) Write(query, *response.add_queries());
  return absl::OkStatus();
}

absl::Status Describe(const CallContext& call, const v1::DescribeGraphRequest& request,
                      v1::DescribeGraphResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  GraphRequest asked = {.seed = request.seed(), .picture_nodes = request.picture_nodes()};
  if (request.has_id()) asked.id = request.id();
  if (request.has_vector()) {
    SIXHOP_ASSIGN_OR_RETURN(asked.vector, ReadComponents("vector", request.vector()));
  }
  SIXHOP_ASSIGN_OR_RETURN(const GraphDescription graph,
                          DescribeGraph(collection, asked, call.cancellation));
  for (const GraphLayer& layer : graph.layers) Write(layer, *response.add_layers());
  response.set_vector_count(graph.vector_count);
  response.set_pending_count(graph.pending_count);
  response.set_copy_count(graph.copy_count);
  if (graph.picture) Write(*graph.picture, *response.mutable_picture());
  return absl::OkStatus();
}

template <class Request, class Response>
Method LongRead(std::string name,
                absl::Status (*handle)(const CallContext&, const Request&, Response&)) {
  return Unary(std::move(name), Lane::kLong, Access::kRead, &Request::collection, handle);
}

}  // namespace

Service DiagnosticsService() {
  return {"sixhop.v1.DiagnosticsService",
          {
              LongRead("MeasureRecall", Recall),
              LongRead("MeasureHardness", Hardness),
              LongRead("GenerateQueries", Generate),
              LongRead("DescribeGraph", Describe),
          }};
}

}  // namespace sixhop::server
