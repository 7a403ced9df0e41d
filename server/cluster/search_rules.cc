// Searches of several shards.
#include "core/cluster/record.h"
#include "core/model/validate.h"
#include "server/cluster/merge_results.h"
#include "server/cluster/routing.h"
#include "server/convert.h"
#include "sixhop/v1/point.pb.h"

namespace sixhop::server {
namespace {

// For a search near a stored point whose vector keeps changing.
constexpr int kMaxTriesNearPoint = 8;

// The answers of the shards, apart from those that the caller lets go missing.
template <class Response>
struct Answers {
  std::vector<Response> responses;
  std::vector<uint32_t> missing;
};

// `request_for` returns a shard's request.
template <class Response, class RequestFor>
absl::StatusOr<Answers<Response>> AskShards(Routing& routing, const Target& target,
                                            bool allow_partial, const RequestFor& request_for) {
  std::vector<Response> responses(target.shards());
  std::vector<Errand> errands;
  errands.reserve(target.shards());
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    errands.push_back(routing.Ask(target, shard, request_for(shard), &responses[shard]));
    if (allow_partial) routing.MakeOptional(errands.back());
  }
  routing.Run(target, errands);
  SIXHOP_RETURN_IF_ERROR(routing.call.cancellation.Check());
  Answers<Response> answers;
  for (uint32_t shard = 0; shard < target.shards(); ++shard) {
    if (allow_partial && IsReplicaFault(errands[shard].status)) {
      answers.missing.push_back(shard);
    } else {
      SIXHOP_RETURN_IF_ERROR(Explain(errands[shard]));
      answers.responses.push_back(std::move(responses[shard]));
    }
  }
  if (answers.responses.empty()) return Explain(errands.front());
  return answers;
}

// Empty if the point is missing or has none.
absl::StatusOr<std::string> ReadVector(Routing& routing, const Target& target, uint32_t shard,
                                       const std::string& id) {
  v1::GetRequest request;
  request.set_collection(std::string(target.name));
  request.add_ids(id);
  request.set_vectors(v1::VECTOR_FORMAT_DATA);
  request.set_omit_payload(true);
  v1::GetResponse response;
  Errand errand = routing.Ask(target, shard, &request, &response);
  errand.call.set_method("sixhop.v1.PointService/Get");
  SIXHOP_RETURN_IF_ERROR(routing.RunAll(target, {&errand, 1}));
  return response.points().empty() ? "" : response.points(0).vector().data();
}

// The point's own shard searches by its id, which leaves it out, and the others by its vector.
absl::StatusOr<Answers<v1::SearchResponse>> AskNearPoint(Routing& routing, const Target& target,
                                                         const v1::SearchRequest& request) {
  SIXHOP_RETURN_IF_ERROR(ValidateId(request.id()));
  const uint32_t owner = cluster::ShardOf(request.id(), target.shards());
  v1::SearchRequest by_vector = request;
  std::string& vector = *by_vector.mutable_vector()->mutable_data();
  SIXHOP_ASSIGN_OR_RETURN(vector, ReadVector(routing, target, owner, request.id()));
  for (int tries = 0; tries < kMaxTriesNearPoint; ++tries) {
    absl::StatusOr<Answers<v1::SearchResponse>> answers;
    if (vector.empty()) {
      // Its shard says why there is no vector.
      v1::SearchResponse unused;
      Errand errand = routing.Ask(target, owner, &request, &unused);
      SIXHOP_RETURN_IF_ERROR(routing.RunAll(target, {&errand, 1}));
    } else {
      answers = AskShards<v1::SearchResponse>(
          routing, target, request.options().allow_partial(),
          [&](uint32_t shard) { return shard == owner ? &request : &by_vector; });
      SIXHOP_RETURN_IF_ERROR(answers.status());
    }
    SIXHOP_ASSIGN_OR_RETURN(std::string now, ReadVector(routing, target, owner, request.id()));
    if (answers.ok() && now == vector) return answers;
    vector = std::move(now);
  }
  return absl::UnavailableError("the vector of id " + Quote(request.id()) +
                                " keeps changing; search by a vector");
}

absl::Status Search(Routing& routing, const v1::SearchRequest& request,
                    v1::SearchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  const v1::SearchOptions& options = request.options();
  SIXHOP_ASSIGN_OR_RETURN(
      auto answers, request.has_id()
                        ? AskNearPoint(routing, target, request)
                        : AskShards<v1::SearchResponse>(routing, target, options.allow_partial(),
                                                        [&](uint32_t) { return &request; }));
  std::vector<v1::SearchResponse*> parts;
  parts.reserve(answers.responses.size());
  for (v1::SearchResponse& part : answers.responses) parts.push_back(&part);
  MergeResults(parts, options, target.entry->config.metric, response);
  response.mutable_missing_shards()->Add(answers.missing.begin(), answers.missing.end());
  return CheckReplySize(response, options.max_reply_bytes());
}

absl::Status SearchBatch(Routing& routing, const v1::SearchBatchRequest& request,
                         v1::SearchBatchResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const Target target, routing.Find(request.collection()));
  const v1::SearchOptions& options = request.options();
  SIXHOP_ASSIGN_OR_RETURN(
      auto answers, AskShards<v1::SearchBatchResponse>(routing, target, options.allow_partial(),
                                                       [&](uint32_t) { return &request; }));
  std::vector<v1::SearchResponse*> parts;
  for (int query = 0; query < answers.responses.front().results_size(); ++query) {
    parts.clear();
    for (auto& part : answers.responses) parts.push_back(part.mutable_results(query));
    v1::SearchResponse& result = *response.add_results();
    MergeResults(parts, options, target.entry->config.metric, result);
    result.mutable_missing_shards()->Add(answers.missing.begin(), answers.missing.end());
  }
  return CheckReplySize(response, options.max_reply_bytes());
}

}  // namespace

std::vector<Rule> SearchRules() {
  return {WhenSharded(RuleFor("SearchService/Search", Search)),
          WhenSharded(RuleFor("SearchService/SearchBatch", SearchBatch))};
}

}  // namespace sixhop::server
