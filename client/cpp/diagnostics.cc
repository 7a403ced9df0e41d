#include "client/cpp/diagnostics.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/diagnostics.pb.h"

namespace sixhop::client {
namespace {

// These keep one request well inside its deadline and the server's limits.
constexpr size_t kMaxHardnessQueriesPerRequest = 256;
constexpr uint32_t kMaxGeneratedQueriesPerRequest = 16;

absl::Status Call(const Client& client, const char* method, const Client::Message& request,
                  Client::Message& reply) {
  return client.Call(absl::StrCat("/sixhop.v1.DiagnosticsService/", method), request, reply);
}

absl::Status Incomplete() { return absl::InternalError("the server's reply is incomplete"); }

// All but the vectors.
template <class Request>
absl::Status Fill(std::string_view collection, const QuerySet& queries, Request& request) {
  v1::QuerySet& message = *request.mutable_queries();
  message.set_dimension(queries.dimension);
  if (queries.sample_size) message.set_sample_size(*queries.sample_size);
  message.set_seed(queries.seed);
  request.set_k(queries.k);
  RETURN_IF_ERROR(SetText("filter", queries.filter, request.mutable_filter()));
  return SetText("collection", collection, request.mutable_collection());
}

RecallMeasurement FromMessage(const v1::RecallMeasurement& message) {
  return {IfSet(message.has_target_recall(), message.target_recall()),
          IfSet(message.has_ef(), message.ef()),
          message.mean_recall(),
          message.p10_recall(),
          message.p1_recall(),
          message.min_recall(),
          message.mean_seconds(),
          message.p50_seconds(),
          message.p99_seconds(),
          message.mean_distance_count(),
          message.mean_exact_distance_count(),
          message.scan_share()};
}

EmpiricalHardness FromMessage(const v1::EmpiricalHardness& message) {
  return {message.share(), message.ef(), message.sketch_distance_count(),
          message.code_distance_count(), message.exact_distance_count()};
}

QueryHardness FromMessage(const v1::QueryHardness& message) {
  return {message.id(),
          IfSet(message.has_relative_contrast(), message.relative_contrast()),
          IfSet(message.has_local_intrinsic_dimension(), message.local_intrinsic_dimension()),
          IfSet(message.has_expansion(), message.expansion()),
          FromMessage(message.empirical()),
          FromMessage(message.empirical_with_lsh()),
          message.search_distance_count(),
          message.search_recall()};
}

GeneratedQuery FromMessage(const v1::GeneratedQuery& message) {
  return {ReadVector(message.vector()),
          message.reached(),
          FromMessage(message.hardness()),
          {message.neighbor_ids().begin(), message.neighbor_ids().end()},
          {message.neighbor_distances().begin(), message.neighbor_distances().end()}};
}

GraphLayer FromMessage(const v1::GraphLayer& message) {
  return {message.node_count(),
          message.link_count(),
          message.min_degree(),
          message.max_degree(),
          message.max_in_degree(),
          message.unreachable_count(),
          message.measured().clustering(),
          message.random().clustering(),
          message.measured().mean_path_length(),
          message.random().mean_path_length()};
}

PicturePoint FromMessage(const v1::PicturePoint& message) { return {message.x(), message.y()}; }

RouteStep FromMessage(const v1::RouteStep& message) {
  return {message.layer(), message.id(), message.distance(), FromMessage(message.point())};
}

template <class Messages>
auto FromMessages(const Messages& messages) {
  std::vector<decltype(FromMessage(messages[0]))> values;
  values.reserve(messages.size());
  for (const auto& message : messages) values.push_back(FromMessage(message));
  return values;
}

}  // namespace

absl::StatusOr<RecallResult> MeasureRecall(const Client& client, std::string_view collection,
                                           const QuerySet& queries,
                                           std::span<const float> target_recalls,
                                           std::span<const uint32_t> efs) {
  v1::MeasureRecallRequest request;
  RETURN_IF_ERROR(Fill(collection, queries, request));
  if (!queries.vectors.empty()) {
    AppendVector(queries.vectors, *request.mutable_queries()->mutable_vectors());
  }
  request.mutable_target_recalls()->Add(target_recalls.begin(), target_recalls.end());
  request.mutable_efs()->Add(efs.begin(), efs.end());
  v1::MeasureRecallResponse reply;
  RETURN_IF_ERROR(Call(client, "MeasureRecall", request, reply));
  return RecallResult{FromMessages(reply.measurements()), reply.query_count(), reply.vector_count(),
                      reply.match_count()};
}

absl::StatusOr<std::vector<QueryHardness>> MeasureHardness(
    const Client& client, std::string_view collection, const QuerySet& queries, float recall,
    const std::function<void(size_t)>& on_progress) {
  std::span<const float> rest = queries.vectors;
  if (!rest.empty() && queries.dimension == 0) {
    return absl::InvalidArgumentError("dimension is 0; give the components of each query");
  }
  v1::MeasureHardnessRequest request;
  RETURN_IF_ERROR(Fill(collection, queries, request));
  request.set_recall(recall);
  std::vector<QueryHardness> results;
  do {
    if (!rest.empty()) {
      const size_t size = std::min(rest.size(), kMaxHardnessQueriesPerRequest * queries.dimension);
      request.mutable_queries()->clear_vectors();
      AppendVector(rest.first(size), *request.mutable_queries()->mutable_vectors());
      rest = rest.subspan(size);
    }
    v1::MeasureHardnessResponse reply;
    RETURN_IF_ERROR(
        ShiftFailedRow(Call(client, "MeasureHardness", request, reply), results.size()));
    for (const v1::QueryHardness& query : reply.queries()) results.push_back(FromMessage(query));
    if (on_progress) on_progress(results.size());
  } while (!rest.empty());
  const size_t given = queries.vectors.empty() ? 0 : queries.vectors.size() / queries.dimension;
  if (results.empty() || (given > 0 && results.size() != given)) return Incomplete();
  return results;
}

absl::Status GenerateQueries(const Client& client, std::string_view collection,
                             const WorkloadOptions& options,
                             const std::function<absl::Status(GeneratedQuery)>& on_query) {
  if (options.relative_contrast && options.empirical_hardness) {
    return absl::InvalidArgumentError("set relative_contrast or empirical_hardness, not both");
  }
  v1::GenerateQueriesRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  if (options.relative_contrast) request.set_relative_contrast(*options.relative_contrast);
  if (options.empirical_hardness) request.set_empirical_hardness(*options.empirical_hardness);
  request.set_k(options.k);
  request.set_recall(options.recall);
  if (options.tolerance) request.set_tolerance(*options.tolerance);
  request.set_seed(options.seed);
  for (uint32_t done = 0; done < options.count;) {
    request.set_offset(options.offset + done);
    request.set_count(std::min(options.count - done, kMaxGeneratedQueriesPerRequest));
    v1::GenerateQueriesResponse reply;
    RETURN_IF_ERROR(Call(client, "GenerateQueries", request, reply));
    if (reply.queries().empty()) return Incomplete();
    for (const v1::GeneratedQuery& query : reply.queries()) {
      RETURN_IF_ERROR(on_query(FromMessage(query)));
      ++done;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<GraphDescription> DescribeGraph(const Client& client, std::string_view collection,
                                               const GraphOptions& options) {
  v1::DescribeGraphRequest request;
  RETURN_IF_ERROR(SetText("collection", collection, request.mutable_collection()));
  request.set_seed(options.seed);
  request.set_picture_nodes(options.picture_nodes);
  if (!options.vector.empty()) AppendVector(options.vector, *request.mutable_vector());
  if (!options.id.empty()) RETURN_IF_ERROR(SetText("id", options.id, request.mutable_id()));
  v1::DescribeGraphResponse reply;
  RETURN_IF_ERROR(Call(client, "DescribeGraph", request, reply));

  GraphDescription graph = {.layers = FromMessages(reply.layers()),
                            .vector_count = reply.vector_count(),
                            .pending_count = reply.pending_count(),
                            .copy_count = reply.copy_count(),
                            .route = FromMessages(reply.picture().route()),
                            .query = FromMessage(reply.picture().query())};
  for (const v1::PictureLayer& layer : reply.picture().layers()) {
    const uint32_t size = layer.nodes_size();
    if (std::ranges::any_of(layer.links(), [&](uint32_t node) { return node >= size; })) {
      return Incomplete();
    }
    graph.picture.push_back(
        {layer.layer(), FromMessages(layer.nodes()), {layer.links().begin(), layer.links().end()}});
  }
  return graph;
}

}  // namespace sixhop::client
